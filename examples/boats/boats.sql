-- Decide bateaux, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
-- SQLite has no LATERAL, so each row's results come out of its subquery through JSON_EACH.
SELECT
  t.*,
  JSON_EXTRACT(rg_results.value, '$[0]') AS `prediction`,
  JSON_EXTRACT(rg_results.value, '$[1]') AS `rule`
FROM `boats` AS t
CROSS JOIN JSON_EACH((
  WITH rg_step1 AS (
    SELECT
      NULLIF(CAST(t.`ciel` AS TEXT) COLLATE BINARY, '') AS rg_ciel,
      NULLIF(CAST(t.`humid` AS TEXT) COLLATE BINARY, '') AS rg_humid,
      NULLIF(CAST(t.`vent` AS TEXT) COLLATE BINARY, '') AS rg_vent
    LIMIT 1 OFFSET 0  -- keeps the planner from copying a step into each of its uses
  ), rg_step2 AS (
    SELECT
      *,
      CASE
        WHEN rg_ciel = 'couvert' THEN 'r1'  -- gives "oui"
        WHEN rg_ciel = 'pluie' AND rg_vent = 'non' THEN 'r2'  -- gives "oui"
        WHEN rg_ciel = 'pluie' AND rg_vent = 'oui' THEN 'r3'  -- gives "non"
        WHEN rg_ciel = 'soleil' AND rg_humid = 'haute' THEN 'r4'  -- gives "non"
        WHEN rg_ciel = 'soleil' AND rg_humid = 'normal' THEN 'r5'  -- gives "oui"
        ELSE 'else'  -- gives "oui"
      END AS rg_bateaux_rule
    FROM rg_step1
    LIMIT 1 OFFSET 0
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE WHEN rg_bateaux_rule IN ('r3', 'r4') THEN 'non' ELSE 'oui' END,
    rg_bateaux_rule
  ))
  FROM rg_step2
)) AS rg_results

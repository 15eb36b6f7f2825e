-- Decide bateaux, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
SELECT
  t.*,
  (
    WITH rg_step1 AS (
      SELECT
        NULLIF(CAST(t.`ciel` AS TEXT) COLLATE BINARY, '') AS rg_ciel,
        NULLIF(CAST(t.`humid` AS TEXT) COLLATE BINARY, '') AS rg_humid,
        NULLIF(CAST(t.`vent` AS TEXT) COLLATE BINARY, '') AS rg_vent
    )
    SELECT
      CASE
        WHEN rg_ciel = 'couvert' THEN 'oui'  -- rule r1
        WHEN rg_ciel = 'pluie' AND rg_vent = 'non' THEN 'oui'  -- rule r2
        WHEN rg_ciel = 'pluie' AND rg_vent = 'oui' THEN 'non'  -- rule r3
        WHEN rg_ciel = 'soleil' AND rg_humid = 'haute' THEN 'non'  -- rule r4
        WHEN rg_ciel = 'soleil' AND rg_humid = 'normal' THEN 'oui'  -- rule r5
        ELSE 'oui'
      END
    FROM rg_step1
  ) AS `prediction`,
  (
    WITH rg_step1 AS (
      SELECT
        NULLIF(CAST(t.`ciel` AS TEXT) COLLATE BINARY, '') AS rg_ciel,
        NULLIF(CAST(t.`humid` AS TEXT) COLLATE BINARY, '') AS rg_humid,
        NULLIF(CAST(t.`vent` AS TEXT) COLLATE BINARY, '') AS rg_vent
    )
    SELECT
      CASE
        WHEN rg_ciel = 'couvert' THEN 'r1'
        WHEN rg_ciel = 'pluie' AND rg_vent = 'non' THEN 'r2'
        WHEN rg_ciel = 'pluie' AND rg_vent = 'oui' THEN 'r3'
        WHEN rg_ciel = 'soleil' AND rg_humid = 'haute' THEN 'r4'
        WHEN rg_ciel = 'soleil' AND rg_humid = 'normal' THEN 'r5'
        ELSE 'else'
      END
    FROM rg_step1
  ) AS `rule`
FROM `boats` AS t

-- Decide bateaux, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('oui', 'r1'), ('oui', 'r2'), ('non', 'r3'), ('non', 'r4'), ('oui', 'r5'), ('oui', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `boats` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      LOWER(TRIM(t.`ciel`)) AS rg_ciel,
      LOWER(TRIM(t.`humid`)) AS rg_humid,
      LOWER(TRIM(t.`vent`)) AS rg_vent
  )
  SELECT
    CASE
      WHEN rg_ciel = 'couvert' THEN 'r1'  -- gives "oui"
      WHEN rg_ciel = 'pluie' AND rg_vent = 'non' THEN 'r2'  -- gives "oui"
      WHEN rg_ciel = 'pluie' AND rg_vent = 'oui' THEN 'r3'  -- gives "non"
      WHEN rg_ciel = 'soleil' AND rg_humid = 'haute' THEN 'r4'  -- gives "non"
      WHEN rg_ciel = 'soleil' AND rg_humid = 'normal' THEN 'r5'  -- gives "oui"
      ELSE 'else'  -- gives "oui"
    END
  FROM rg_step1
)

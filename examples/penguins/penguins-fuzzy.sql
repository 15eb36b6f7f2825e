-- Decide species, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('Adelie', 'r1'), ('Adelie', 'r2'), ('Chinstrap', 'r3'), ('Gentoo', 'r4'), ('Adelie', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `penguins` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      NULLIF(LOWER(TRIM(t.`island`)), '') AS rg_island,
      CASE WHEN CAST(t.`bill_length_mm` AS NUMERIC) = t.`bill_length_mm` THEN CAST(t.`bill_length_mm` AS REAL) END AS rg_bill_length_mm,
      CASE WHEN CAST(t.`flipper_length_mm` AS NUMERIC) = t.`flipper_length_mm` THEN CAST(t.`flipper_length_mm` AS REAL) END AS rg_flipper_length_mm
  ), rg_step2 AS (
    SELECT *,
      -- term flipper_length_mm is short: falls 203 to 208
      CASE
        WHEN rg_flipper_length_mm <= 203 THEN 1.0
        WHEN rg_flipper_length_mm < 208 THEN (208 - rg_flipper_length_mm) / 5
        ELSE 0.0
      END AS rg_flipper_length_mm_is_short,
      -- term bill_length_mm is short: falls 42.2 to 42.5
      CASE
        WHEN rg_bill_length_mm <= 42.2 THEN 1.0
        WHEN rg_bill_length_mm < 42.5 THEN (42.5 - rg_bill_length_mm) / (42.5 - 42.2)
        ELSE 0.0
      END AS rg_bill_length_mm_is_short,
      -- term bill_length_mm is long: rises 42.2 to 42.5
      CASE
        WHEN rg_bill_length_mm >= 42.5 THEN 1.0
        WHEN rg_bill_length_mm > 42.2 THEN (rg_bill_length_mm - 42.2) / (42.5 - 42.2)
        ELSE 0.0
      END AS rg_bill_length_mm_is_long,
      -- term flipper_length_mm is long: rises 203 to 208
      CASE
        WHEN rg_flipper_length_mm >= 208 THEN 1.0
        WHEN rg_flipper_length_mm > 203 THEN (rg_flipper_length_mm - 203) / 5
        ELSE 0.0
      END AS rg_flipper_length_mm_is_long
    FROM rg_step1
  ), rg_step3 AS (
    SELECT *,
      -- For "Adelie".
      0.98 * MIN(CASE WHEN rg_island <> 'dream' THEN 1.0 ELSE 0.0 END, rg_flipper_length_mm_is_short) AS rg_r1,
      -- For "Adelie".
      0.96 * rg_bill_length_mm_is_short AS rg_r2,
      -- For "Chinstrap".
      0.94 * MIN(CASE WHEN rg_island = 'dream' THEN 1.0 ELSE 0.0 END, rg_bill_length_mm_is_long) AS rg_r3,
      -- For "Gentoo".
      0.99 * MIN(
        CASE WHEN rg_island = 'biscoe' THEN 1.0 ELSE 0.0 END,
        MAX(CASE WHEN rg_flipper_length_mm IS NULL THEN 1.0 ELSE 0.0 END, rg_flipper_length_mm_is_long)
      ) AS rg_r4
    FROM rg_step2
  ), rg_step4 AS (
    SELECT *, MAX(0.0, rg_r1, rg_r2, rg_r3, rg_r4) AS rg_best_score FROM rg_step3
  )
  SELECT
    CASE rg_best_score WHEN 0 THEN 'else' WHEN rg_r1 THEN 'r1' WHEN rg_r2 THEN 'r2' WHEN rg_r3 THEN 'r3' ELSE 'r4' END
  FROM rg_step4
)

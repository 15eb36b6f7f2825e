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
      -- term flipper_length_mm is short: falls 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm <= 201.5 THEN 1.0
        WHEN rg_flipper_length_mm < 207.4 THEN (207.4 - rg_flipper_length_mm) / (207.4 - 201.5)
        ELSE 0.0
      END AS rg_flipper_length_mm_is_short_lower,
      -- term flipper_length_mm is short: falls 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm <= 204.5 THEN 1.0
        WHEN rg_flipper_length_mm < 208.6 THEN (208.6 - rg_flipper_length_mm) / (208.6 - 204.5)
        ELSE 0.0
      END AS rg_flipper_length_mm_is_short_upper,
      -- term bill_length_mm is short: falls 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm <= 42 THEN 1.0
        WHEN rg_bill_length_mm < 42.3 THEN (42.3 - rg_bill_length_mm) / (42.3 - 42.0)
        ELSE 0.0
      END AS rg_bill_length_mm_is_short_lower,
      -- term bill_length_mm is short: falls 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm <= 42.4 THEN 1.0
        WHEN rg_bill_length_mm < 42.7 THEN (42.7 - rg_bill_length_mm) / (42.7 - 42.4)
        ELSE 0.0
      END AS rg_bill_length_mm_is_short_upper,
      -- term bill_length_mm is long: rises 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm >= 42.7 THEN 1.0
        WHEN rg_bill_length_mm > 42.4 THEN (rg_bill_length_mm - 42.4) / (42.7 - 42.4)
        ELSE 0.0
      END AS rg_bill_length_mm_is_long_lower,
      -- term bill_length_mm is long: rises 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm >= 42.3 THEN 1.0
        WHEN rg_bill_length_mm > 42 THEN (rg_bill_length_mm - 42) / (42.3 - 42.0)
        ELSE 0.0
      END AS rg_bill_length_mm_is_long_upper,
      -- term flipper_length_mm is long: rises 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm >= 208.6 THEN 1.0
        WHEN rg_flipper_length_mm > 204.5 THEN (rg_flipper_length_mm - 204.5) / (208.6 - 204.5)
        ELSE 0.0
      END AS rg_flipper_length_mm_is_long_lower,
      -- term flipper_length_mm is long: rises 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm >= 207.4 THEN 1.0
        WHEN rg_flipper_length_mm > 201.5 THEN (rg_flipper_length_mm - 201.5) / (207.4 - 201.5)
        ELSE 0.0
      END AS rg_flipper_length_mm_is_long_upper
    FROM rg_step1
  ), rg_step3 AS (
    SELECT *,
      -- For "Adelie".
      0.98 * MIN(
        CASE WHEN rg_island <> 'dream' THEN 1.0 ELSE 0.0 END,
        rg_flipper_length_mm_is_short_lower
      ) AS rg_r1_lower,
      0.98 * MIN(
        CASE WHEN rg_island <> 'dream' THEN 1.0 ELSE 0.0 END,
        rg_flipper_length_mm_is_short_upper
      ) AS rg_r1_upper,
      -- For "Adelie".
      0.96 * rg_bill_length_mm_is_short_lower AS rg_r2_lower,
      0.96 * rg_bill_length_mm_is_short_upper AS rg_r2_upper,
      -- For "Chinstrap".
      0.94 * MIN(CASE WHEN rg_island = 'dream' THEN 1.0 ELSE 0.0 END, rg_bill_length_mm_is_long_lower) AS rg_r3_lower,
      0.94 * MIN(CASE WHEN rg_island = 'dream' THEN 1.0 ELSE 0.0 END, rg_bill_length_mm_is_long_upper) AS rg_r3_upper,
      -- For "Gentoo".
      0.99 * MIN(
        CASE WHEN rg_island = 'biscoe' THEN 1.0 ELSE 0.0 END,
        MAX(CASE WHEN rg_flipper_length_mm IS NULL THEN 1.0 ELSE 0.0 END, rg_flipper_length_mm_is_long_lower)
      ) AS rg_r4_lower,
      0.99 * MIN(
        CASE WHEN rg_island = 'biscoe' THEN 1.0 ELSE 0.0 END,
        MAX(CASE WHEN rg_flipper_length_mm IS NULL THEN 1.0 ELSE 0.0 END, rg_flipper_length_mm_is_long_upper)
      ) AS rg_r4_upper
    FROM rg_step2
  ), rg_step4 AS (
    SELECT *,
      (MAX(rg_r1_lower, rg_r2_lower) + MAX(rg_r1_upper, rg_r2_upper)) / 2 AS rg_score_adelie,
      (rg_r3_lower + rg_r3_upper) / 2 AS rg_score_chinstrap,
      (rg_r4_lower + rg_r4_upper) / 2 AS rg_score_gentoo
    FROM rg_step3
  ), rg_step5 AS (
    SELECT *,
      MAX(0.0, rg_score_adelie, rg_score_chinstrap, rg_score_gentoo) AS rg_best_score,
      MAX(rg_r1_lower + rg_r1_upper, rg_r2_lower + rg_r2_upper) AS rg_strongest_adelie
    FROM rg_step4
  )
  SELECT
    CASE rg_best_score
      WHEN 0 THEN 'else'
      WHEN rg_score_adelie THEN CASE rg_strongest_adelie WHEN rg_r1_lower + rg_r1_upper THEN 'r1' ELSE 'r2' END
      WHEN rg_score_chinstrap THEN 'r3'
      ELSE 'r4'
    END
  FROM rg_step5
)

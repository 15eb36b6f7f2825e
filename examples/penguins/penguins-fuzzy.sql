-- Decide species, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
-- SQLite has no LATERAL, so each row's results come out of its subquery through JSON_EACH.
SELECT
  t.*,
  JSON_EXTRACT(rg_results.value, '$[0]') AS `prediction`,
  JSON_EXTRACT(rg_results.value, '$[1]') AS `rule`
FROM `penguins` AS t
CROSS JOIN JSON_EACH((
  WITH rg_step1 AS (
    SELECT
      NULLIF(CAST(t.`island` AS TEXT) COLLATE BINARY, '') AS rg_island,
      CASE WHEN CAST(t.`bill_length_mm` AS NUMERIC) = t.`bill_length_mm` THEN CAST(t.`bill_length_mm` AS REAL) END AS rg_bill_length_mm,
      CASE WHEN CAST(t.`flipper_length_mm` AS NUMERIC) = t.`flipper_length_mm` THEN CAST(t.`flipper_length_mm` AS REAL) END AS rg_flipper_length_mm,
      NULLIF(CAST(t.`sex` AS TEXT) COLLATE BINARY, '') AS rg_sex
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step2 AS (
    SELECT
      *,
      -- term flipper_length_mm is short: falls 200 to 208
      CASE
        WHEN rg_flipper_length_mm <= 200 THEN 1.0
        WHEN rg_flipper_length_mm < 208 THEN (208 - rg_flipper_length_mm) / 8
        ELSE 0
      END AS rg_flipper_length_mm_is_short,
      -- rule r2, for "Adelie"
      CASE WHEN rg_island <> 'Biscoe' THEN 0.61 ELSE 0 END AS rg_species_rule_r2,
      -- term bill_length_mm is long: rises 46 to 49
      CASE
        WHEN rg_bill_length_mm >= 49 THEN 1.0
        WHEN rg_bill_length_mm > 46 THEN (rg_bill_length_mm - 46) / 3
        ELSE 0
      END AS rg_bill_length_mm_is_long,
      -- term bill_length_mm is short: falls 40 to 42
      CASE
        WHEN rg_bill_length_mm <= 40 THEN 1.0
        WHEN rg_bill_length_mm < 42 THEN (42 - rg_bill_length_mm) / 2
        ELSE 0
      END AS rg_bill_length_mm_is_short,
      -- rule r5, for "Gentoo"
      CASE WHEN rg_island = 'Biscoe' THEN 0.73 ELSE 0 END AS rg_species_rule_r5
    FROM rg_step1
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step3 AS (
    SELECT
      *,
      -- rule r1, for "Adelie"
      0.98 * MIN(
        rg_flipper_length_mm_is_short,
        CASE WHEN rg_island <> 'Dream' THEN 1.0 ELSE 0 END
      ) AS rg_species_rule_r1,
      -- rule r3, for "Chinstrap"
      0.96 * MIN(
        CASE WHEN rg_island <> 'Biscoe' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_long
      ) AS rg_species_rule_r3,
      CASE
        WHEN rg_bill_length_mm IS NULL THEN 0
        ELSE 1.0 - rg_bill_length_mm_is_short
      END AS rg_bill_length_mm_is_not_short
    FROM rg_step2
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step4 AS (
    SELECT
      *,
      MAX(rg_species_rule_r1, rg_species_rule_r2) AS rg_species_score_adelie,
      -- rule r4, for "Chinstrap"
      0.93 * MIN(
        CASE WHEN rg_island = 'Dream' THEN 1.0 ELSE 0 END,
        CASE WHEN rg_sex = 'female' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_not_short
      ) AS rg_species_rule_r4
    FROM rg_step3
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step5 AS (
    SELECT
      *,
      MAX(rg_species_rule_r3, rg_species_rule_r4) AS rg_species_score_chinstrap
    FROM rg_step4
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step6 AS (
    SELECT
      *,
      MAX(
        rg_species_score_adelie,
        rg_species_score_chinstrap,
        rg_species_rule_r5
      ) AS rg_species_best_score
    FROM rg_step5
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step7 AS (
    SELECT
      *,
      CASE rg_species_best_score
        WHEN 0 THEN 'else'  -- no rule holds
        WHEN rg_species_score_adelie
          THEN CASE rg_species_score_adelie WHEN rg_species_rule_r1 THEN 'r1' ELSE 'r2' END
        WHEN rg_species_score_chinstrap
          THEN CASE rg_species_score_chinstrap WHEN rg_species_rule_r3 THEN 'r3' ELSE 'r4' END
        ELSE 'r5'
      END AS rg_species_rule
    FROM rg_step6
    LIMIT 1 OFFSET 0  -- work this step out once a row
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE rg_species_best_score
      WHEN 0 THEN 'Adelie'  -- no rule holds
      WHEN rg_species_score_adelie THEN 'Adelie'
      WHEN rg_species_score_chinstrap THEN 'Chinstrap'
      ELSE 'Gentoo'
    END,
    rg_species_rule
  ))
  FROM rg_step7
)) AS rg_results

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
      -- term flipper_length_mm is short: falls 198..204 to 208..212
      CASE
        WHEN rg_flipper_length_mm <= 198 THEN 1.0
        WHEN rg_flipper_length_mm < 208 THEN (208 - rg_flipper_length_mm) / 10
        ELSE 0
      END AS rg_flipper_length_mm_is_short_lower,
      -- rule r2, for "Adelie"
      CASE WHEN rg_island <> 'Biscoe' THEN 0.61 ELSE 0 END AS rg_species_rule_r2,
      -- term flipper_length_mm is short: falls 198..204 to 208..212
      CASE
        WHEN rg_flipper_length_mm <= 204 THEN 1.0
        WHEN rg_flipper_length_mm < 212 THEN (212 - rg_flipper_length_mm) / 8
        ELSE 0
      END AS rg_flipper_length_mm_is_short_upper,
      -- term bill_length_mm is long: rises 43..46 to 49
      CASE
        WHEN rg_bill_length_mm >= 49 THEN 1.0
        WHEN rg_bill_length_mm > 46 THEN (rg_bill_length_mm - 46) / 3
        ELSE 0
      END AS rg_bill_length_mm_is_long_lower,
      -- term bill_length_mm is short: falls 39..42 to 40.7..42.1
      CASE
        WHEN rg_bill_length_mm <= 42 THEN 1.0
        WHEN rg_bill_length_mm < 42.1 THEN (42.1 - rg_bill_length_mm) / 0.10000000000000142
        ELSE 0
      END AS rg_bill_length_mm_is_short_upper,
      -- term bill_length_mm is long: rises 43..46 to 49
      CASE
        WHEN rg_bill_length_mm >= 49 THEN 1.0
        WHEN rg_bill_length_mm > 43 THEN (rg_bill_length_mm - 43) / 6
        ELSE 0
      END AS rg_bill_length_mm_is_long_upper,
      -- term bill_length_mm is short: falls 39..42 to 40.7..42.1
      CASE
        WHEN rg_bill_length_mm <= 39 THEN 1.0
        WHEN rg_bill_length_mm < 40.7 THEN (40.7 - rg_bill_length_mm) / 1.7000000000000028
        ELSE 0
      END AS rg_bill_length_mm_is_short_lower,
      -- rule r5, for "Gentoo"
      CASE WHEN rg_island = 'Biscoe' THEN 0.73 ELSE 0 END AS rg_species_rule_r5
    FROM rg_step1
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step3 AS (
    SELECT
      *,
      -- rule r1, for "Adelie"
      0.98 * MIN(
        rg_flipper_length_mm_is_short_lower,
        CASE WHEN rg_island <> 'Dream' THEN 1.0 ELSE 0 END
      ) AS rg_species_rule_r1_lower,
      -- rule r1, for "Adelie"
      0.98 * MIN(
        rg_flipper_length_mm_is_short_upper,
        CASE WHEN rg_island <> 'Dream' THEN 1.0 ELSE 0 END
      ) AS rg_species_rule_r1_upper,
      -- rule r3, for "Chinstrap"
      0.96 * MIN(
        CASE WHEN rg_island <> 'Biscoe' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_long_lower
      ) AS rg_species_rule_r3_lower,
      CASE
        WHEN rg_bill_length_mm IS NULL THEN 0
        ELSE 1.0 - rg_bill_length_mm_is_short_upper
      END AS rg_bill_length_mm_is_not_short_lower,
      -- rule r3, for "Chinstrap"
      0.96 * MIN(
        CASE WHEN rg_island <> 'Biscoe' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_long_upper
      ) AS rg_species_rule_r3_upper,
      CASE
        WHEN rg_bill_length_mm IS NULL THEN 0
        ELSE 1.0 - rg_bill_length_mm_is_short_lower
      END AS rg_bill_length_mm_is_not_short_upper,
      (rg_species_rule_r5 + rg_species_rule_r5) / 2 AS rg_species_score_gentoo
    FROM rg_step2
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step4 AS (
    SELECT
      *,
      (MAX(rg_species_rule_r1_lower, rg_species_rule_r2)
        + MAX(rg_species_rule_r1_upper, rg_species_rule_r2)) / 2 AS rg_species_score_adelie,
      -- rule r4, for "Chinstrap"
      0.93 * MIN(
        CASE WHEN rg_island = 'Dream' THEN 1.0 ELSE 0 END,
        CASE WHEN rg_sex = 'female' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_not_short_lower
      ) AS rg_species_rule_r4_lower,
      -- rule r4, for "Chinstrap"
      0.93 * MIN(
        CASE WHEN rg_island = 'Dream' THEN 1.0 ELSE 0 END,
        CASE WHEN rg_sex = 'female' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_not_short_upper
      ) AS rg_species_rule_r4_upper,
      MAX(
        rg_species_rule_r1_lower + rg_species_rule_r1_upper,
        rg_species_rule_r2 + rg_species_rule_r2
      ) AS rg_species_strongest_adelie
    FROM rg_step3
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step5 AS (
    SELECT
      *,
      (MAX(rg_species_rule_r3_lower, rg_species_rule_r4_lower)
        + MAX(
          rg_species_rule_r3_upper,
          rg_species_rule_r4_upper
        )) / 2 AS rg_species_score_chinstrap,
      MAX(
        rg_species_rule_r3_lower + rg_species_rule_r3_upper,
        rg_species_rule_r4_lower + rg_species_rule_r4_upper
      ) AS rg_species_strongest_chinstrap
    FROM rg_step4
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step6 AS (
    SELECT
      *,
      MAX(
        rg_species_score_adelie,
        rg_species_score_chinstrap,
        rg_species_score_gentoo
      ) AS rg_species_best_score
    FROM rg_step5
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step7 AS (
    SELECT
      *,
      CASE rg_species_best_score
        WHEN 0 THEN 'else'  -- no rule holds
        WHEN rg_species_score_adelie
          THEN CASE rg_species_strongest_adelie
            WHEN rg_species_rule_r1_lower + rg_species_rule_r1_upper THEN 'r1'
            ELSE 'r2'
          END
        WHEN rg_species_score_chinstrap
          THEN CASE rg_species_strongest_chinstrap
            WHEN rg_species_rule_r3_lower + rg_species_rule_r3_upper THEN 'r3'
            ELSE 'r4'
          END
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

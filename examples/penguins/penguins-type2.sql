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
      CASE WHEN CAST(t.`flipper_length_mm` AS NUMERIC) = t.`flipper_length_mm` THEN CAST(t.`flipper_length_mm` AS REAL) END AS rg_flipper_length_mm
    LIMIT 1 OFFSET 0  -- keeps the planner from copying a step into each of its uses
  ), rg_step2 AS (
    SELECT
      *,
      -- term flipper_length_mm is short: falls 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm <= 201.5 THEN 1.0
        WHEN rg_flipper_length_mm < 207.4 THEN (207.4 - rg_flipper_length_mm) / 5.900000000000006
        ELSE 0
      END AS rg_flipper_length_mm_is_short_lower,
      -- term bill_length_mm is short: falls 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm <= 42 THEN 1.0
        WHEN rg_bill_length_mm < 42.3 THEN (42.3 - rg_bill_length_mm) / 0.29999999999999716
        ELSE 0
      END AS rg_bill_length_mm_is_short_lower,
      -- term flipper_length_mm is short: falls 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm <= 204.5 THEN 1.0
        WHEN rg_flipper_length_mm < 208.6 THEN (208.6 - rg_flipper_length_mm) / 4.099999999999994
        ELSE 0
      END AS rg_flipper_length_mm_is_short_upper,
      -- term bill_length_mm is short: falls 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm <= 42.4 THEN 1.0
        WHEN rg_bill_length_mm < 42.7 THEN (42.7 - rg_bill_length_mm) / 0.30000000000000426
        ELSE 0
      END AS rg_bill_length_mm_is_short_upper,
      -- term bill_length_mm is long: rises 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm >= 42.7 THEN 1.0
        WHEN rg_bill_length_mm > 42.4 THEN (rg_bill_length_mm - 42.4) / 0.30000000000000426
        ELSE 0
      END AS rg_bill_length_mm_is_long_lower,
      -- term bill_length_mm is long: rises 42..42.4 to 42.3..42.7
      CASE
        WHEN rg_bill_length_mm >= 42.3 THEN 1.0
        WHEN rg_bill_length_mm > 42 THEN (rg_bill_length_mm - 42) / 0.29999999999999716
        ELSE 0
      END AS rg_bill_length_mm_is_long_upper,
      -- term flipper_length_mm is long: rises 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm >= 208.6 THEN 1.0
        WHEN rg_flipper_length_mm > 204.5 THEN (rg_flipper_length_mm - 204.5) / 4.099999999999994
        ELSE 0
      END AS rg_flipper_length_mm_is_long_lower,
      -- term flipper_length_mm is long: rises 201.5..204.5 to 207.4..208.6
      CASE
        WHEN rg_flipper_length_mm >= 207.4 THEN 1.0
        WHEN rg_flipper_length_mm > 201.5 THEN (rg_flipper_length_mm - 201.5) / 5.900000000000006
        ELSE 0
      END AS rg_flipper_length_mm_is_long_upper
    FROM rg_step1
    LIMIT 1 OFFSET 0
  ), rg_step3 AS (
    SELECT
      *,
      -- rule r1, for "Adelie"
      0.98 * MIN(
        CASE WHEN rg_island <> 'Dream' THEN 1.0 ELSE 0 END,
        rg_flipper_length_mm_is_short_lower
      ) AS rg_species_rule_r1_lower,
      -- rule r2, for "Adelie"
      0.96 * rg_bill_length_mm_is_short_lower AS rg_species_rule_r2_lower,
      -- rule r1, for "Adelie"
      0.98 * MIN(
        CASE WHEN rg_island <> 'Dream' THEN 1.0 ELSE 0 END,
        rg_flipper_length_mm_is_short_upper
      ) AS rg_species_rule_r1_upper,
      -- rule r2, for "Adelie"
      0.96 * rg_bill_length_mm_is_short_upper AS rg_species_rule_r2_upper,
      -- rule r3, for "Chinstrap"
      0.94 * MIN(
        CASE WHEN rg_island = 'Dream' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_long_lower
      ) AS rg_species_rule_r3_lower,
      -- rule r3, for "Chinstrap"
      0.94 * MIN(
        CASE WHEN rg_island = 'Dream' THEN 1.0 ELSE 0 END,
        rg_bill_length_mm_is_long_upper
      ) AS rg_species_rule_r3_upper,
      -- rule r4, for "Gentoo"
      0.99 * MIN(
        CASE WHEN rg_island = 'Biscoe' THEN 1.0 ELSE 0 END,
        MAX(
          CASE WHEN rg_flipper_length_mm IS NULL THEN 1.0 ELSE 0 END,
          rg_flipper_length_mm_is_long_lower
        )
      ) AS rg_species_rule_r4_lower,
      -- rule r4, for "Gentoo"
      0.99 * MIN(
        CASE WHEN rg_island = 'Biscoe' THEN 1.0 ELSE 0 END,
        MAX(
          CASE WHEN rg_flipper_length_mm IS NULL THEN 1.0 ELSE 0 END,
          rg_flipper_length_mm_is_long_upper
        )
      ) AS rg_species_rule_r4_upper
    FROM rg_step2
    LIMIT 1 OFFSET 0
  ), rg_step4 AS (
    SELECT
      *,
      (MAX(rg_species_rule_r1_lower, rg_species_rule_r2_lower)
        + MAX(rg_species_rule_r1_upper, rg_species_rule_r2_upper)) / 2 AS rg_species_score_adelie,
      (rg_species_rule_r3_lower + rg_species_rule_r3_upper) / 2 AS rg_species_score_chinstrap,
      (rg_species_rule_r4_lower + rg_species_rule_r4_upper) / 2 AS rg_species_score_gentoo,
      MAX(
        rg_species_rule_r1_lower + rg_species_rule_r1_upper,
        rg_species_rule_r2_lower + rg_species_rule_r2_upper
      ) AS rg_species_strongest_adelie
    FROM rg_step3
    LIMIT 1 OFFSET 0
  ), rg_step5 AS (
    SELECT
      *,
      MAX(
        rg_species_score_adelie,
        rg_species_score_chinstrap,
        rg_species_score_gentoo
      ) AS rg_species_best_score
    FROM rg_step4
    LIMIT 1 OFFSET 0
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE rg_species_best_score
      WHEN 0 THEN 'Adelie'  -- no rule holds
      WHEN rg_species_score_adelie THEN 'Adelie'
      WHEN rg_species_score_chinstrap THEN 'Chinstrap'
      ELSE 'Gentoo'
    END,
    CASE rg_species_best_score
      WHEN 0 THEN 'else'  -- no rule holds
      WHEN rg_species_score_adelie
        THEN CASE rg_species_strongest_adelie
          WHEN rg_species_rule_r1_lower + rg_species_rule_r1_upper THEN 'r1'
          ELSE 'r2'
        END
      WHEN rg_species_score_chinstrap THEN 'r3'
      ELSE 'r4'
    END
  ))
  FROM rg_step5
)) AS rg_results

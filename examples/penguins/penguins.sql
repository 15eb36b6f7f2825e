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
      CASE WHEN CAST(t.`bill_depth_mm` AS NUMERIC) = t.`bill_depth_mm` THEN CAST(t.`bill_depth_mm` AS REAL) END AS rg_bill_depth_mm,
      CASE WHEN CAST(t.`flipper_length_mm` AS NUMERIC) = t.`flipper_length_mm` THEN CAST(t.`flipper_length_mm` AS REAL) END AS rg_flipper_length_mm
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step2 AS (
    SELECT
      *,
      CASE
        WHEN rg_flipper_length_mm > 200 AND rg_bill_depth_mm <= 17.6 THEN 'r1'  -- then "Gentoo"
        WHEN rg_island <> 'Dream' THEN 'r2'  -- then "Adelie"
        WHEN rg_bill_length_mm > 42.3 THEN 'r3'  -- then "Chinstrap"
        ELSE 'else'  -- then "Adelie"
      END AS rg_species_rule
    FROM rg_step1
    LIMIT 1 OFFSET 0  -- work this step out once a row
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE
      WHEN rg_species_rule = 'r1' THEN 'Gentoo'
      WHEN rg_species_rule = 'r3' THEN 'Chinstrap'
      ELSE 'Adelie'
    END,
    rg_species_rule
  ))
  FROM rg_step2
)) AS rg_results

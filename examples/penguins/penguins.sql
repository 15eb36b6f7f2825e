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
      NULLIF(CAST(t.`sex` AS TEXT) COLLATE BINARY, '') AS rg_sex,
      CASE WHEN CAST(t.`year` AS NUMERIC) = t.`year` THEN CAST(t.`year` AS REAL) END AS rg_year
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step2 AS (
    SELECT
      *,
      -- let d1 = bill_length_mm / bill_depth_mm
      CASE
        WHEN ABS(rg_bill_length_mm / NULLIF(rg_bill_depth_mm, 0)) < 9e999
          THEN rg_bill_length_mm / NULLIF(rg_bill_depth_mm, 0)
      END AS rg_d1
    FROM rg_step1
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step3 AS (
    SELECT
      *,
      CASE
        WHEN rg_island = 'Dream' AND rg_d1 > 2.4 THEN 'r1'  -- gives "Chinstrap"
        WHEN rg_d1 > 2.5 THEN 'r2'  -- gives "Gentoo"
        WHEN rg_bill_length_mm > 43 AND rg_sex = 'female' THEN 'r3'  -- gives "Chinstrap"
        WHEN rg_sex IS NULL AND rg_year > 2008 THEN 'r4'  -- gives "Gentoo"
        ELSE 'else'  -- gives "Adelie"
      END AS rg_species_rule
    FROM rg_step2
    LIMIT 1 OFFSET 0  -- work this step out once a row
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE
      WHEN rg_species_rule IN ('r1', 'r3') THEN 'Chinstrap'
      WHEN rg_species_rule IN ('r2', 'r4') THEN 'Gentoo'
      ELSE 'Adelie'
    END,
    rg_species_rule
  ))
  FROM rg_step3
)) AS rg_results

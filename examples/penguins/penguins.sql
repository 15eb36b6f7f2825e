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
      CASE WHEN CAST(t.`bill_depth_mm` AS NUMERIC) = t.`bill_depth_mm` THEN CAST(t.`bill_depth_mm` AS REAL) END AS rg_bill_depth_mm
    LIMIT 1 OFFSET 0  -- keeps the planner from copying a step into each of its uses
  ), rg_step2 AS (
    SELECT
      *,
      -- let bill_depth_mm_per_bill_length_mm = bill_depth_mm / bill_length_mm
      CASE
        WHEN ABS(rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0)) < 9e999
          THEN rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0)
      END AS rg_bill_depth_mm_per_bill_length_mm
    FROM rg_step1
    LIMIT 1 OFFSET 0
  ), rg_step3 AS (
    SELECT
      *,
      CASE
        WHEN rg_island = 'Dream' AND rg_bill_depth_mm_per_bill_length_mm <= 0.417
          THEN 'r1'  -- gives "Chinstrap"
        WHEN rg_bill_depth_mm_per_bill_length_mm <= 0.4 THEN 'r2'  -- gives "Gentoo"
        ELSE 'else'  -- gives "Adelie"
      END AS rg_species_rule
    FROM rg_step2
    LIMIT 1 OFFSET 0
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE
      WHEN rg_species_rule = 'r1' THEN 'Chinstrap'
      WHEN rg_species_rule = 'r2' THEN 'Gentoo'
      ELSE 'Adelie'
    END,
    rg_species_rule
  ))
  FROM rg_step3
)) AS rg_results

-- Decide species, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('Chinstrap', 'r1'), ('Gentoo', 'r2'), ('Adelie', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `penguins` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      LOWER(TRIM(t.`island`)) AS rg_island,
      CASE WHEN CAST(t.`bill_length_mm` AS NUMERIC) = t.`bill_length_mm` THEN CAST(t.`bill_length_mm` AS REAL) END AS rg_bill_length_mm,
      CASE WHEN CAST(t.`bill_depth_mm` AS NUMERIC) = t.`bill_depth_mm` THEN CAST(t.`bill_depth_mm` AS REAL) END AS rg_bill_depth_mm
  ), rg_step2 AS (
    SELECT *, rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0) AS rg_bill_depth_per_length FROM rg_step1
  )
  SELECT
    CASE
      WHEN rg_island = 'dream' AND rg_bill_depth_per_length <= 0.417 THEN 'r1'  -- gives "Chinstrap"
      WHEN rg_bill_depth_per_length <= 0.4 THEN 'r2'  -- gives "Gentoo"
      ELSE 'else'  -- gives "Adelie"
    END
  FROM rg_step2
)

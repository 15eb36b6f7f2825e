-- Decide Status, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('good', 'r1'), ('bad', 'r2'), ('good', 'r3'), ('good', 'r4'), ('bad', 'r5'), ('bad', 'r6'), ('bad', 'r7'),
    ('good', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `credit` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
      NULLIF(LOWER(TRIM(t.`Home`)), '') AS rg_home,
      CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time,
      LOWER(TRIM(t.`Records`)) AS rg_records,
      LOWER(TRIM(t.`Job`)) AS rg_job,
      CASE WHEN CAST(t.`Expenses` AS NUMERIC) = t.`Expenses` THEN CAST(t.`Expenses` AS REAL) END AS rg_expenses,
      CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
      CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets,
      CASE WHEN CAST(t.`Amount` AS NUMERIC) = t.`Amount` THEN CAST(t.`Amount` AS REAL) END AS rg_amount
  ), rg_step2 AS (
    SELECT *, rg_seniority / NULLIF(rg_amount, 0) AS rg_seniority_per_amount FROM rg_step1
  )
  SELECT
    CASE
      WHEN rg_seniority_per_amount > 0.00212 AND rg_income >= 100 AND rg_home = 'owner' THEN 'r1'  -- gives "good"
      WHEN rg_seniority_per_amount < 0.00875 AND rg_records = 'yes' THEN 'r2'  -- gives "bad"
      WHEN rg_time < 30 AND rg_home <> 'rent' THEN 'r3'  -- gives "good"
      WHEN rg_assets > 7000 THEN 'r4'  -- gives "good"
      WHEN rg_job = 'partime' THEN 'r5'  -- gives "bad"
      WHEN rg_income < 50 OR rg_income IS NULL THEN 'r6'  -- gives "bad"
      WHEN rg_income < 102 AND rg_assets < 4000 AND rg_expenses > 68 THEN 'r7'  -- gives "bad"
      ELSE 'else'  -- gives "good"
    END
  FROM rg_step2
)

-- Decide Status, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('bad', 'r1'), ('good', 'r2'), ('bad', 'r3'), ('bad', 'r4'), ('bad', 'r5'), ('good', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `credit` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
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
      WHEN rg_seniority_per_amount <= 0.0074 AND rg_records = 'yes' THEN 'r1'  -- gives "bad"
      WHEN rg_assets > 7000 THEN 'r2'  -- gives "good"
      WHEN rg_job = 'partime' AND rg_time >= 30 THEN 'r3'  -- gives "bad"
      WHEN rg_income IS NULL AND rg_assets < 4000 THEN 'r4'  -- gives "bad"
      WHEN rg_expenses > 68 AND rg_income <= 85 THEN 'r5'  -- gives "bad"
      ELSE 'else'  -- gives "good"
    END
  FROM rg_step2
)

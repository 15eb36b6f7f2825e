-- Decide loan, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('decline', 'too_young'), ('review', 'no_figures'), ('decline', 'unaffordable'), ('decline', 'high_risk'),
    ('review', 'doubtful'), ('approve', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `loan` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
      NULLIF(LOWER(TRIM(t.`Home`)), '') AS rg_home,
      LOWER(TRIM(t.`Records`)) AS rg_records,
      LOWER(TRIM(t.`Job`)) AS rg_job,
      CASE WHEN CAST(t.`Expenses` AS NUMERIC) = t.`Expenses` THEN CAST(t.`Expenses` AS REAL) END AS rg_expenses,
      CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
      CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets,
      CASE WHEN CAST(t.`Age` AS NUMERIC) = t.`Age` THEN CAST(t.`Age` AS REAL) END AS rg_age,
      CASE WHEN CAST(t.`Amount` AS NUMERIC) = t.`Amount` THEN CAST(t.`Amount` AS REAL) END AS rg_amount,
      CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time
  ), rg_step2 AS (
    SELECT *, rg_income - rg_expenses AS rg_income_minus_expenses FROM rg_step1
  ), rg_step3 AS (
    SELECT *,
      rg_amount / NULLIF(rg_time, 0) / NULLIF(rg_income, 0) AS rg_burden,
      CASE
        WHEN rg_records = 'yes' AND rg_seniority <= 4 AND rg_home NOT IN ('owner', 'parents') THEN 0.8511904761904762  -- rule r1
        WHEN rg_assets <= 3500 AND (rg_income_minus_expenses <= -11 OR rg_income_minus_expenses IS NULL)
          THEN 0.7377777777777778  -- rule r2
        WHEN rg_job = 'partime' AND rg_assets <= 7000 THEN 0.6005361930294906  -- rule r3
        WHEN rg_records = 'yes' THEN 0.43357933579335795  -- rule r4
        WHEN rg_seniority > 5 AND rg_income_minus_expenses > 24 THEN 0.060124395300621976  -- rule r5
        WHEN rg_income > 88 AND rg_home IN ('owner', 'parents') THEN 0.1276595744680851  -- rule r6
        ELSE 0.3052132701421801
      END AS rg_status_chance_bad
    FROM rg_step2
  )
  SELECT
    CASE
      WHEN rg_age < 21 THEN 'too_young'  -- gives "decline": Policy 1: we lend from the age of 21
      WHEN rg_age IS NULL OR rg_burden IS NULL THEN 'no_figures'  -- gives "review": Policy 2: no guessing
      WHEN rg_burden > 0.5 THEN 'unaffordable'  -- gives "decline": Policy 3: at most half of the income
      WHEN rg_status_chance_bad > 0.5 THEN 'high_risk'  -- gives "decline"
      WHEN rg_status_chance_bad > 0.25 OR rg_burden > 0.3 THEN 'doubtful'  -- gives "review"
      ELSE 'else'  -- gives "approve"
    END
  FROM rg_step3
)

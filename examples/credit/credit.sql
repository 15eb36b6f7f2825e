-- Decide Status, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
SELECT
  t.*,
  (
    WITH rg_step1 AS (
      SELECT
        CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
        NULLIF(CAST(t.`Home` AS TEXT) COLLATE BINARY, '') AS rg_home,
        CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time,
        NULLIF(CAST(t.`Records` AS TEXT) COLLATE BINARY, '') AS rg_records,
        NULLIF(CAST(t.`Job` AS TEXT) COLLATE BINARY, '') AS rg_job,
        CASE WHEN CAST(t.`Expenses` AS NUMERIC) = t.`Expenses` THEN CAST(t.`Expenses` AS REAL) END AS rg_expenses,
        CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
        CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets,
        CASE WHEN CAST(t.`Amount` AS NUMERIC) = t.`Amount` THEN CAST(t.`Amount` AS REAL) END AS rg_amount
    ), rg_step2 AS (
      SELECT
        *,
        -- let seniority_per_amount = Seniority / Amount
        CASE
          WHEN ABS(rg_seniority / NULLIF(rg_amount, 0)) < 9e999
            THEN rg_seniority / NULLIF(rg_amount, 0)
        END AS rg_seniority_per_amount
      FROM rg_step1
    )
    SELECT
      CASE
        WHEN rg_assets > 3700 AND rg_seniority_per_amount > 0.00236 THEN 'good'  -- rule r1
        WHEN rg_seniority_per_amount <= 0.00874 AND rg_records = 'yes' THEN 'bad'  -- rule r2
        WHEN rg_time <= 27 AND rg_home <> 'rent' THEN 'good'  -- rule r3
        WHEN rg_assets > 7000 THEN 'good'  -- rule r4
        WHEN rg_job = 'partime' THEN 'bad'  -- rule r5
        WHEN rg_income <= 49 OR rg_income IS NULL THEN 'bad'  -- rule r6
        WHEN rg_income <= 101 AND rg_expenses > 68 THEN 'bad'  -- rule r7
        ELSE 'good'
      END
    FROM rg_step2
  ) AS `prediction`,
  (
    WITH rg_step1 AS (
      SELECT
        CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
        NULLIF(CAST(t.`Home` AS TEXT) COLLATE BINARY, '') AS rg_home,
        CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time,
        NULLIF(CAST(t.`Records` AS TEXT) COLLATE BINARY, '') AS rg_records,
        NULLIF(CAST(t.`Job` AS TEXT) COLLATE BINARY, '') AS rg_job,
        CASE WHEN CAST(t.`Expenses` AS NUMERIC) = t.`Expenses` THEN CAST(t.`Expenses` AS REAL) END AS rg_expenses,
        CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
        CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets,
        CASE WHEN CAST(t.`Amount` AS NUMERIC) = t.`Amount` THEN CAST(t.`Amount` AS REAL) END AS rg_amount
    ), rg_step2 AS (
      SELECT
        *,
        -- let seniority_per_amount = Seniority / Amount
        CASE
          WHEN ABS(rg_seniority / NULLIF(rg_amount, 0)) < 9e999
            THEN rg_seniority / NULLIF(rg_amount, 0)
        END AS rg_seniority_per_amount
      FROM rg_step1
    )
    SELECT
      CASE
        WHEN rg_assets > 3700 AND rg_seniority_per_amount > 0.00236 THEN 'r1'
        WHEN rg_seniority_per_amount <= 0.00874 AND rg_records = 'yes' THEN 'r2'
        WHEN rg_time <= 27 AND rg_home <> 'rent' THEN 'r3'
        WHEN rg_assets > 7000 THEN 'r4'
        WHEN rg_job = 'partime' THEN 'r5'
        WHEN rg_income <= 49 OR rg_income IS NULL THEN 'r6'
        WHEN rg_income <= 101 AND rg_expenses > 68 THEN 'r7'
        ELSE 'else'
      END
    FROM rg_step2
  ) AS `rule`
FROM `credit` AS t

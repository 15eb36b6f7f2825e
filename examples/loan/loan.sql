-- Decide loan, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
-- SQLite has no LATERAL, so each row's results come out of its subquery through JSON_EACH.
SELECT
  t.*,
  JSON_EXTRACT(rg_results.value, '$[0]') AS `prediction`,
  JSON_EXTRACT(rg_results.value, '$[1]') AS `rule`
FROM `loan` AS t
CROSS JOIN JSON_EACH((
  WITH rg_step1 AS (
    SELECT
      CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
      NULLIF(CAST(t.`Home` AS TEXT) COLLATE BINARY, '') AS rg_home,
      NULLIF(CAST(t.`Records` AS TEXT) COLLATE BINARY, '') AS rg_records,
      NULLIF(CAST(t.`Job` AS TEXT) COLLATE BINARY, '') AS rg_job,
      CASE WHEN CAST(t.`Expenses` AS NUMERIC) = t.`Expenses` THEN CAST(t.`Expenses` AS REAL) END AS rg_expenses,
      CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
      CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets,
      CASE WHEN CAST(t.`Age` AS NUMERIC) = t.`Age` THEN CAST(t.`Age` AS REAL) END AS rg_age,
      CASE WHEN CAST(t.`Amount` AS NUMERIC) = t.`Amount` THEN CAST(t.`Amount` AS REAL) END AS rg_amount,
      CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time
    LIMIT 1 OFFSET 0  -- keeps the planner from copying a step into each of its uses
  ), rg_step2 AS (
    SELECT
      *,
      -- let income_minus_expenses = Income - Expenses
      CASE
        WHEN ABS(rg_income - rg_expenses) < 9e999 THEN rg_income - rg_expenses
      END AS rg_income_minus_expenses,
      -- let burden = Amount / Time / Income
      CASE
        WHEN ABS(rg_amount / NULLIF(rg_time, 0) / NULLIF(rg_income, 0)) < 9e999
          THEN rg_amount / NULLIF(rg_time, 0) / NULLIF(rg_income, 0)
      END AS rg_burden
    FROM rg_step1
    LIMIT 1 OFFSET 0
  ), rg_step3 AS (
    SELECT
      *,
      CASE
        WHEN rg_records = 'yes' AND rg_seniority <= 4 AND rg_home NOT IN ('owner', 'parents')
          THEN 'bad'  -- rule r1
        WHEN rg_assets <= 3500
          AND (rg_income_minus_expenses <= -11 OR rg_income_minus_expenses IS NULL)
          THEN 'bad'  -- rule r2
        WHEN rg_job = 'partime' AND rg_assets <= 7000 THEN 'bad'  -- rule r3
        WHEN rg_records = 'yes' THEN 'good'  -- rule r4
        WHEN rg_seniority > 5 AND rg_income_minus_expenses > 24 THEN 'good'  -- rule r5
        WHEN rg_income > 88 AND rg_home IN ('owner', 'parents') THEN 'good'  -- rule r6
        ELSE 'good'
      END AS rg_status,
      CASE
        WHEN rg_records = 'yes' AND rg_seniority <= 4 AND rg_home NOT IN ('owner', 'parents')
          THEN 'r1'
        WHEN rg_assets <= 3500
          AND (rg_income_minus_expenses <= -11 OR rg_income_minus_expenses IS NULL)
          THEN 'r2'
        WHEN rg_job = 'partime' AND rg_assets <= 7000 THEN 'r3'
        WHEN rg_records = 'yes' THEN 'r4'
        WHEN rg_seniority > 5 AND rg_income_minus_expenses > 24 THEN 'r5'
        WHEN rg_income > 88 AND rg_home IN ('owner', 'parents') THEN 'r6'
        ELSE 'else'
      END AS rg_status_rule
    FROM rg_step2
    LIMIT 1 OFFSET 0
  ), rg_step4 AS (
    SELECT
      *,
      CASE
        WHEN rg_status_rule = 'r1' THEN 0.8511904761904762
        WHEN rg_status_rule = 'r2' THEN 0.7377777777777778
        WHEN rg_status_rule = 'r3' THEN 0.6005361930294906
        WHEN rg_status_rule = 'r4' THEN 0.43357933579335795
        WHEN rg_status_rule = 'r5' THEN 0.060124395300621976
        WHEN rg_status_rule = 'r6' THEN 0.1276595744680851
        ELSE 0.3052132701421801
      END AS rg_status_chance_bad
    FROM rg_step3
    LIMIT 1 OFFSET 0
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE
      WHEN rg_age < 21 THEN 'decline'  -- rule too_young: Policy 1: we lend from the age of 21
      WHEN rg_age IS NULL OR rg_burden IS NULL
        THEN 'review'  -- rule no_figures: Policy 2: no guessing
      WHEN rg_burden > 0.5
        THEN 'decline'  -- rule unaffordable: Policy 3: at most half of the income
      WHEN rg_status_chance_bad > 0.5 THEN 'decline'  -- rule high_risk
      WHEN rg_status_chance_bad > 0.25 OR rg_burden > 0.3 THEN 'review'  -- rule doubtful
      ELSE 'approve'
    END,
    CASE
      WHEN rg_age < 21 THEN 'too_young'
      WHEN rg_age IS NULL OR rg_burden IS NULL THEN 'no_figures'
      WHEN rg_burden > 0.5 THEN 'unaffordable'
      WHEN rg_status_chance_bad > 0.5 THEN 'high_risk'
      WHEN rg_status_chance_bad > 0.25 OR rg_burden > 0.3 THEN 'doubtful'
      ELSE 'else'
    END
  ))
  FROM rg_step4
)) AS rg_results

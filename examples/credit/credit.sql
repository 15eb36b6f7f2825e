-- Decide Status, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
-- SQLite has no LATERAL, so each row's results come out of its subquery through JSON_EACH.
SELECT
  t.*,
  JSON_EXTRACT(rg_results.value, '$[0]') AS `prediction`,
  JSON_EXTRACT(rg_results.value, '$[1]') AS `rule`
FROM `credit` AS t
CROSS JOIN JSON_EACH((
  WITH rg_step1 AS (
    SELECT
      CASE WHEN CAST(t.`Seniority` AS NUMERIC) = t.`Seniority` THEN CAST(t.`Seniority` AS REAL) END AS rg_seniority,
      NULLIF(CAST(t.`Home` AS TEXT) COLLATE BINARY, '') AS rg_home,
      CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time,
      NULLIF(CAST(t.`Records` AS TEXT) COLLATE BINARY, '') AS rg_records,
      NULLIF(CAST(t.`Job` AS TEXT) COLLATE BINARY, '') AS rg_job,
      CASE WHEN CAST(t.`Expenses` AS NUMERIC) = t.`Expenses` THEN CAST(t.`Expenses` AS REAL) END AS rg_expenses,
      CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
      CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step2 AS (
    SELECT
      *,
      CASE
        WHEN rg_income <= 100 AND rg_expenses > 78 THEN 'r1'  -- then "bad"
        WHEN rg_seniority > 11 THEN 'r2'  -- then "good"
        WHEN rg_seniority > 2 AND rg_home = 'owner' THEN 'r3'  -- then "good"
        WHEN rg_records = 'yes' THEN 'r4'  -- then "bad"
        WHEN rg_time <= 27 THEN 'r5'  -- then "good"
        WHEN rg_assets > 6000 THEN 'r6'  -- then "good"
        WHEN rg_job = 'partime' THEN 'r7'  -- then "bad"
        WHEN rg_income IS NULL THEN 'r8'  -- then "bad"
        ELSE 'else'  -- then "good"
      END AS rg_status_rule
    FROM rg_step1
    LIMIT 1 OFFSET 0  -- work this step out once a row
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE WHEN rg_status_rule IN ('r1', 'r4', 'r7', 'r8') THEN 'bad' ELSE 'good' END,
    rg_status_rule
  ))
  FROM rg_step2
)) AS rg_results

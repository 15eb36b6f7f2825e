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
      CASE WHEN CAST(t.`Time` AS NUMERIC) = t.`Time` THEN CAST(t.`Time` AS REAL) END AS rg_time,
      NULLIF(CAST(t.`Records` AS TEXT) COLLATE BINARY, '') AS rg_records,
      NULLIF(CAST(t.`Job` AS TEXT) COLLATE BINARY, '') AS rg_job,
      CASE WHEN CAST(t.`Income` AS NUMERIC) = t.`Income` THEN CAST(t.`Income` AS REAL) END AS rg_income,
      CASE WHEN CAST(t.`Assets` AS NUMERIC) = t.`Assets` THEN CAST(t.`Assets` AS REAL) END AS rg_assets
    LIMIT 1 OFFSET 0  -- work this step out once a row
  ), rg_step2 AS (
    SELECT
      *,
      CASE
        WHEN rg_income IS NULL AND rg_assets <= 3700 THEN 'r1'  -- gives "bad"
        WHEN rg_seniority <= 6 AND rg_records = 'yes' THEN 'r2'  -- gives "bad"
        WHEN rg_time <= 27 THEN 'r3'  -- gives "good"
        WHEN rg_job = 'partime' THEN 'r4'  -- gives "bad"
        ELSE 'else'  -- gives "good"
      END AS rg_status_rule
    FROM rg_step1
    LIMIT 1 OFFSET 0  -- work this step out once a row
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    CASE WHEN rg_status_rule IN ('r1', 'r2', 'r4') THEN 'bad' ELSE 'good' END,
    rg_status_rule
  ))
  FROM rg_step2
)) AS rg_results

-- Decide severity, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
WITH RECURSIVE rg_rules(`prediction`, `rule`) AS (
  VALUES ('high', 'high'), ('incomplete', 'incomplete'), ('moderate', 'moderate'), ('low', 'else')
  UNION ALL SELECT * FROM rg_rules WHERE FALSE  -- adds no row, but makes SQLite index this table
)
SELECT t.*, rg_rules.*
FROM `pneumonia` AS t
LEFT JOIN rg_rules ON rg_rules.`rule` = (
  WITH rg_step1 AS (
    SELECT
      CASE
        WHEN LOWER(TRIM(CAST(t.`confused` AS TEXT))) IN ('true', '1') OR RTRIM(CAST(t.`confused` AS TEXT), '0') = '1.'
          THEN 1
        WHEN LOWER(TRIM(CAST(t.`confused` AS TEXT))) IN ('false', '0') OR RTRIM(CAST(t.`confused` AS TEXT), '0') = '0.'
          THEN 0
      END AS rg_confused,
      CASE WHEN CAST(t.`urea` AS NUMERIC) = t.`urea` THEN CAST(t.`urea` AS REAL) END AS rg_urea,
      CASE WHEN CAST(t.`breaths` AS NUMERIC) = t.`breaths` THEN CAST(t.`breaths` AS REAL) END AS rg_breaths,
      CASE WHEN CAST(t.`systolic` AS NUMERIC) = t.`systolic` THEN CAST(t.`systolic` AS REAL) END AS rg_systolic,
      CASE WHEN CAST(t.`diastolic` AS NUMERIC) = t.`diastolic` THEN CAST(t.`diastolic` AS REAL) END AS rg_diastolic,
      CASE WHEN CAST(t.`age` AS NUMERIC) = t.`age` THEN CAST(t.`age` AS REAL) END AS rg_age
  ), rg_step2 AS (
    SELECT *,
      -- Because: New confusion
      CASE WHEN rg_confused = 1 THEN 1 ELSE 0 END AS rg_score_confusion,
      -- Because: Raised urea
      CASE WHEN rg_urea > 7 THEN 1 ELSE 0 END AS rg_score_urea,
      -- Because: Fast breathing
      CASE WHEN rg_breaths >= 30 THEN 1 ELSE 0 END AS rg_score_breathing,
      -- Because: Low blood pressure
      CASE WHEN rg_systolic < 90 OR rg_diastolic <= 60 THEN 1 ELSE 0 END AS rg_score_pressure,
      -- Because: Aged 65 or over
      CASE WHEN rg_age >= 65 THEN 1 ELSE 0 END AS rg_score_age
    FROM rg_step1
  ), rg_step3 AS (
    SELECT *,
      0 + rg_score_confusion + rg_score_urea + rg_score_breathing + rg_score_pressure + rg_score_age AS rg_score
    FROM rg_step2
  )
  SELECT
    CASE
      WHEN rg_score >= 3 THEN 'high'  -- gives "high"
      WHEN rg_confused IS NULL OR rg_urea IS NULL OR rg_breaths IS NULL OR rg_systolic IS NULL OR rg_diastolic IS NULL
        OR rg_age IS NULL THEN 'incomplete'  -- gives "incomplete"
      WHEN rg_score = 2 THEN 'moderate'  -- gives "moderate"
      ELSE 'else'  -- gives "low"
    END
  FROM rg_step3
)

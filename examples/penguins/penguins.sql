-- Decide species, in SQLite.
-- Written by rulegen. To change the rules, edit the .rules file and export it again.
SELECT
  t.*,
  (
    WITH rg_step1 AS (
      SELECT
        NULLIF(CAST(t.`island` AS TEXT) COLLATE BINARY, '') AS rg_island,
        CASE WHEN CAST(t.`bill_length_mm` AS NUMERIC) = t.`bill_length_mm` THEN CAST(t.`bill_length_mm` AS REAL) END AS rg_bill_length_mm,
        CASE WHEN CAST(t.`bill_depth_mm` AS NUMERIC) = t.`bill_depth_mm` THEN CAST(t.`bill_depth_mm` AS REAL) END AS rg_bill_depth_mm
    ), rg_step2 AS (
      SELECT
        *,
        -- let bill_depth_per_length = bill_depth_mm / bill_length_mm
        CASE
          WHEN ABS(rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0)) < 9e999
            THEN rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0)
        END AS rg_bill_depth_per_length
      FROM rg_step1
    )
    SELECT
      CASE
        WHEN rg_island = 'Dream' AND rg_bill_depth_per_length <= 0.417 THEN 'Chinstrap'  -- rule r1
        WHEN rg_bill_depth_per_length <= 0.4 THEN 'Gentoo'  -- rule r2
        ELSE 'Adelie'
      END
    FROM rg_step2
  ) AS `prediction`,
  (
    WITH rg_step1 AS (
      SELECT
        NULLIF(CAST(t.`island` AS TEXT) COLLATE BINARY, '') AS rg_island,
        CASE WHEN CAST(t.`bill_length_mm` AS NUMERIC) = t.`bill_length_mm` THEN CAST(t.`bill_length_mm` AS REAL) END AS rg_bill_length_mm,
        CASE WHEN CAST(t.`bill_depth_mm` AS NUMERIC) = t.`bill_depth_mm` THEN CAST(t.`bill_depth_mm` AS REAL) END AS rg_bill_depth_mm
    ), rg_step2 AS (
      SELECT
        *,
        -- let bill_depth_per_length = bill_depth_mm / bill_length_mm
        CASE
          WHEN ABS(rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0)) < 9e999
            THEN rg_bill_depth_mm / NULLIF(rg_bill_length_mm, 0)
        END AS rg_bill_depth_per_length
      FROM rg_step1
    )
    SELECT
      CASE
        WHEN rg_island = 'Dream' AND rg_bill_depth_per_length <= 0.417 THEN 'r1'
        WHEN rg_bill_depth_per_length <= 0.4 THEN 'r2'
        ELSE 'else'
      END
    FROM rg_step2
  ) AS `rule`
FROM `penguins` AS t

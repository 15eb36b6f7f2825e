-- Decide deposit, in SQLite. Written by rulegen: to change it, edit the .rules file and export it again.
-- SQLite has no LATERAL, so each row's results come out of its subquery through JSON_EACH.
SELECT t.*,
  CAST(NULLIF(JSON_EXTRACT(rg_results.value, '$[0]'), 'NULL') AS REAL) AS `prediction`,
  JSON_EXTRACT(rg_results.value, '$[1]') AS `rule`
FROM `orders` AS t
CROSS JOIN JSON_EACH((
  WITH rg_step1 AS (
    SELECT
      CASE WHEN CAST(t.`amount` AS NUMERIC) = t.`amount` THEN CAST(t.`amount` AS REAL) END AS rg_amount,
      NULLIF(CASE WHEN CAST(t.`credit_limit` AS NUMERIC) = t.`credit_limit` THEN CAST(t.`credit_limit` AS REAL) END, -1) AS rg_credit_limit,
      CASE
        WHEN TYPEOF(t.`billed`) <> 'text'
          THEN CASE WHEN CAST(t.`billed` AS TEXT) LIKE '%.0' THEN SUBSTR(CAST(t.`billed` AS TEXT), 1, LENGTH(CAST(t.`billed` AS TEXT)) - 2)
            ELSE CAST(t.`billed` AS TEXT) END COLLATE BINARY
        ELSE NULLIF(TRIM(t.`billed`), '')
      END AS rg_billed,
      CASE
        WHEN TYPEOF(t.`shipped`) <> 'text'
          THEN CASE WHEN CAST(t.`shipped` AS TEXT) LIKE '%.0' THEN SUBSTR(CAST(t.`shipped` AS TEXT), 1, LENGTH(CAST(t.`shipped` AS TEXT)) - 2)
            ELSE CAST(t.`shipped` AS TEXT) END COLLATE BINARY
        ELSE NULLIF(TRIM(t.`shipped`), '')
      END AS rg_shipped,
      NULLIF(TRIM(t.`memo`), '') AS rg_memo,
      COALESCE(DATETIME(SUBSTR(TRIM(t.`placed`), 1, 19)), DATETIME(SUBSTR(TRIM(t.`placed`), 1, 16))) AS rg_placed,
      DATE(SUBSTR(TRIM(t.`joined`), 1, 10)) AS rg_joined,
      DATE(SUBSTR(TRIM(t.`last_due`), 1, 10)) AS rg_last_due,
      DATE(SUBSTR(TRIM(t.`last_paid`), 1, 10)) AS rg_last_paid,
      TRIM(t.`grade`) AS rg_grade
  ), rg_step2 AS (
    SELECT *,
      (JULIANDAY(SUBSTR(rg_placed, 1, 10)) - JULIANDAY(rg_joined)) AS rg_account_days,
      (JULIANDAY(COALESCE(rg_last_paid, SUBSTR(rg_placed, 1, 10))) - JULIANDAY(rg_last_due)) AS rg_days_late,
      CASE WHEN LENGTH(TRIM(rg_billed)) > 1 THEN LOWER(TRIM(rg_billed)) ELSE TRIM(rg_billed) END AS rg_billed_key,
      CASE WHEN LENGTH(TRIM(rg_shipped)) > 1 THEN LOWER(TRIM(rg_shipped)) ELSE TRIM(rg_shipped) END AS rg_shipped_key,
      LOWER(TRIM(rg_memo)) AS rg_memo_folded
    FROM rg_step1
  ), rg_step3 AS (
    SELECT *,
      CASE
        WHEN rg_amount IS NULL OR rg_placed IS NULL THEN 'review'  -- rule incomplete: The order is incomplete
        WHEN rg_days_late > 30 THEN 'decline'  -- rule arrears: The last invoice was over 30 days late
        WHEN rg_amount > COALESCE(rg_credit_limit, 500.0) THEN 'decline'  -- rule over_limit: It is over the limit
        WHEN rg_billed_key <> rg_shipped_key AND rg_amount > 200 AND rg_account_days < 90 THEN 'review'  -- rule abroad: A new account is sending a large order to another country
        WHEN rg_memo_folded LIKE '%gift card%'
          AND (CAST(SUBSTR(rg_placed, 12, 2) AS INTEGER) < 6 OR ((STRFTIME('%w', rg_placed) + 6) % 7 + 1) >= 6)
          THEN 'review'  -- rule gift_cards: Gift cards were ordered while the shop is unstaffed
        WHEN rg_grade IN ('C', 'D') AND rg_days_late > 0 THEN 'review'  -- rule slow_payer: A weak account paid late
        ELSE 'ship'
      END AS rg_action
    FROM rg_step2
  ), rg_step4 AS (
    SELECT *,
      CASE WHEN rg_action = 'decline' OR rg_grade IN ('A', 'B') THEN 'none' ELSE 'else' END AS rg_deposit_rule,
      MIN(0.125 * rg_amount, 250.0) * 100 AS rg_part
    FROM rg_step3
  )
  SELECT JSON_ARRAY(JSON_ARRAY(
    QUOTE(CASE
      WHEN rg_deposit_rule = 'none' THEN 0.0
      ELSE (SIGN(rg_part) * FLOOR(ABS(rg_part) + 0.49999999999999994)) / 100
    END),
    rg_deposit_rule
  ))
  FROM rg_step4
)) AS rg_results

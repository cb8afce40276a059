-- The token contract's two tables.
CREATE TABLE IF NOT EXISTS balances (account text PRIMARY KEY, amount numeric NOT NULL);
CREATE TABLE IF NOT EXISTS volume (key text PRIMARY KEY, amount numeric NOT NULL);

-- One row for each change of a balance.
CREATE TABLE IF NOT EXISTS movements (
  transaction_id text,
  height bigint NOT NULL,
  time timestamptz NOT NULL,
  account text NOT NULL,
  amount numeric NOT NULL
);

-- One row: how far the tables above have got.
CREATE TABLE IF NOT EXISTS progress (cursor text);
INSERT INTO progress SELECT NULL WHERE NOT EXISTS (SELECT FROM progress);

CREATE OR REPLACE VIEW statements AS
SELECT
  account,
  coalesce(sum(amount) FILTER (WHERE amount > 0), 0) AS received,
  coalesce(-sum(amount) FILTER (WHERE amount < 0), 0) AS paid,
  sum(amount) AS balance
FROM movements
GROUP BY account;

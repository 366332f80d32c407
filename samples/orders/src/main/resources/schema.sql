-- The lock lets both instances start at the same moment.
SELECT pg_advisory_lock(1);

CREATE TABLE IF NOT EXISTS orders (
  id       uuid PRIMARY KEY,
  item     text NOT NULL,
  paid     boolean NOT NULL,
  reminded boolean NOT NULL
);

-- order_id is not unique, so a second shipment of one order would show.
CREATE TABLE IF NOT EXISTS shipment (
  id         uuid PRIMARY KEY,
  order_id   uuid NOT NULL REFERENCES orders,
  shipped_by text NOT NULL
);

SELECT pg_advisory_unlock(1);

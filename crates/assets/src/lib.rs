//! Inventories, product mentions, versions, advisories and exposure.

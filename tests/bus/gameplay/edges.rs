//! Rare meetings of these features with each other, and with the limits.

"""Tables that live in a database or in Spark, and are sampled, counted and scored there."""

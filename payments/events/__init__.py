"""What storefronts are told: `snapshots` are the JSON of payments and operations, and `feed` stores events in order."""

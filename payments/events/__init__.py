"""What storefronts are told: `snapshots` are the JSON, `stored` is what an event keeps, and `feed` their order."""

"""From a request to the places that it changes, and the job for each."""

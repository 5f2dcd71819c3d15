"""The conversation as it is shown: its entries, and how events become them."""

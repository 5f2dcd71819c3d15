"""Drawing: colours, code, Markdown, diffs, and the scrolling view that shows them."""

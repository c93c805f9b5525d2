"""All that a reader guesses about an input: its layout, its header and its columns' uses.

The principles:

1. A row that looks like the data is never skipped, and never made the header.
2. A flag is always obeyed, and changes nothing that it does not name.
3. A column is used, or the run says that it is not.
4. A file and its data frame give the same items.
5. Where two readings remain, the run asks and lists every column. Whatever it suggests works.

There are two kinds of evidence: what a column is called (`names`), and what its first cells hold
(`profiles`). `headers` holds a row against the profiles below it, `sniffing` tells lines of items
from a table, and `planner` lists the layouts that fit a table and asks unless there is just one.
"""

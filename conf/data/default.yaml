# A file, folder, glob or list of them; null reads the State of the Union messages.
path: null
# The column with the text, or a list such as [title,abstract]; null finds it.
text: null
# The column with the date; null finds it.
time: null
# The encoding of text files without a byte-order mark, such as cp1252 or gbk; null is UTF-8.
encoding: null
# The sheet of a workbook; null takes the only one with data.
sheet: null
# dmy, mdy or ymd, for dates such as 01/02/03 where the column does not settle the order.
date_order: null
# A strptime pattern such as "%Y%j", for dates that are not recognised.
date_format: null
# auto; hour, day, week, month, quarter, year or decade; 5y or 6m; a number of equal-size slices; or edges.
slices: auto
# Train on the few dates, such as 1970-01-01, that lie far from all the others.
keep_stray_dates: false
# For stop words and stems: auto, none, chinese, or a Snowball language such as german.
language: auto
# Count the forms of a word together, and show the commonest.
stem: true
# Join words that mostly occur together, as in machine_translation.
phrases: false
# The text is already tokens with spaces between them: use them as they are.
tokenized: false
# More words to drop, in all their forms, or a file of them, set apart by lines or commas.
stop_words: []
# Terms to keep whole, however short or rare, such as [AI,covid-19], or a file of them.
protected: []
# The fewest letters in a word; Chinese and Korean words need at most two characters.
min_length: 3
# Drop words found in fewer passages; null is 1 to 5, by the size of the corpus.
min_documents: null
# Drop words found in a larger share of the passages; null is 0.7, or 1 below 100 passages or words.
max_share: null
# The largest vocabulary; a word is ranked by the slice where it is commonest.
max_words: 20000
# Split documents: whole, paragraphs, or a number of words; auto splits only collections of long texts.
passages: auto
# The share of rows held out to watch the training, up to 1,000 rows.
validation: 0.05
# Rows never trained on: a share, a column that marks them, or last:N for the last N slices.
test: null

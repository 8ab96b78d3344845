-- The words of a quote that answer the question. They are shown in bold.
ALTER TABLE citations ADD fact text;

-- Which undecided reviews ask the same question. It is not a column of `reviews`, because a verdict passes over a
-- review whose row is locked.
CREATE TABLE review_groups (
    answer_id uuid PRIMARY KEY REFERENCES reviews ON DELETE CASCADE,
    group_id uuid NOT NULL,
    subject bytea  -- a hash of the words that the question is about; null if no other question may join it
);
CREATE INDEX review_groups_subject ON review_groups (subject);

CREATE INDEX reviews_lapsed ON reviews (answer_id) WHERE state = 'lapsed';

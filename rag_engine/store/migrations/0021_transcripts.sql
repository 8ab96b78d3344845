-- What Claude read in the scanned pages of a document's latest file, masked, so that none is paid for twice.
CREATE TABLE transcripts (
    key text PRIMARY KEY,  -- a hash of the origin and the source
    document_id uuid REFERENCES documents ON DELETE CASCADE,  -- null for a picture in which there is no text
    file bytea NOT NULL,  -- its hash
    transcript jsonb NOT NULL
);
CREATE INDEX transcripts_document ON transcripts (document_id);

-- Documents that an admin has hidden from answers, or prefers to others. No sync sets this.
ALTER TABLE documents ADD prominence text NOT NULL DEFAULT 'normal' CHECK (prominence IN ('hidden', 'normal', 'preferred'));
CREATE INDEX documents_prominence ON documents (prominence) WHERE prominence <> 'normal';

-- Whatever looks for an answer adds 'only:unhidden' to the audiences. People can still read a hidden document.
CREATE OR REPLACE FUNCTION readable_documents(audiences text[]) RETURNS SETOF documents LANGUAGE sql STABLE AS $$
    SELECT * FROM permitted_documents(audiences) WHERE missing_since IS NULL
    AND ('only:documents' <> ALL (audiences) OR NOT starts_with(source, 'conversation:'))
    AND ('only:threads' <> ALL (audiences) OR starts_with(source, 'conversation:'))
    AND ('only:unhidden' <> ALL (audiences) OR prominence <> 'hidden')
$$;

-- The `listen` command overrides VOUCH_CHANNELS. The console's switch gives way to it.
ALTER TABLE help_channels ADD overrides_setting boolean NOT NULL DEFAULT true;

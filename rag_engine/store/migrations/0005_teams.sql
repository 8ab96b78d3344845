-- Teams tells these things only in its activities, and any worker may need them later.

CREATE TABLE teams_places (
    tenant text NOT NULL,
    id text NOT NULL,
    service_url text NOT NULL,  -- as a verified token named it
    team text,  -- for a channel
    kind text,  -- personal, chat, meeting, or a channel's standard, private or shared; null if Teams did not say
    PRIMARY KEY (tenant, id)
);

CREATE TABLE teams_people (
    tenant text NOT NULL,
    id text NOT NULL,  -- the Entra object id, which is what admins can look up
    account text NOT NULL,  -- the id that Teams gives this person for this bot
    name text NOT NULL,
    PRIMARY KEY (tenant, id)
);

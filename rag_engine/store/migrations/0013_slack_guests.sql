-- Users whom Slack has lately reported to be guests. A process's cached list may still have them as full members.
CREATE TABLE slack_guests (
    id text PRIMARY KEY,
    reported_at timestamptz NOT NULL DEFAULT now()
);

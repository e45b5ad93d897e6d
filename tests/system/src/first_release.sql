-- Four accounts, as schema 1 holds them. The last name is U+17B4, which shows nothing.

CREATE TABLE schema_version (version BIGINT NOT NULL, needs BIGINT NOT NULL);
INSERT INTO schema_version VALUES (1, 1);

INSERT INTO players (id, kind, name, created_at, password) VALUES
    ('OVKILfBDGQw8tc1xzWaT0M', 'account', 'İpek', 1798605624903, '$argon2id$v=19$m=19456,t=2,p=1$pB5gwyIrbhwL5aPSbGbOYA$dFg1FyH2B7GHudHM0lkHs/OVyPKpRvfCP8UV/DmLby8'),
    ('mUKTAJuESRz1PtZMVxuMT3', 'account', 'ipek', 1798605624938, '$argon2id$v=19$m=19456,t=2,p=1$+K7ImK9KEdDnH9kIYmjlIA$22/qaHPBqoKJTaSehHxfwWx1a/YZAd1muR8ryT8mvX0'),
    ('5uKztyRVkfi8l5B4F3BOc3', 'account', 'İnci', 1798605624970, '$argon2id$v=19$m=19456,t=2,p=1$1ulANUzzQNasjyVWYFrMlQ$r71XkziZplXRHT4HRX25cxyUjIQQXqnSFtWAWn2Dm8o'),
    ('cUOkLFpIFads3NDuqlRnSk', 'account', '឴', 1798605625001, '$argon2id$v=19$m=19456,t=2,p=1$2955CBMXwT6eq8jnCOytfw$3i28xexh96Ykl9Woo7d2t1WZ0FvNuloG8qaFhS0KwF0');

INSERT INTO names (player, form) VALUES
    ('5uKztyRVkfi8l5B4F3BOc3', 'i̇nci'),
    ('5uKztyRVkfi8l5B4F3BOc3', 'l̇nci'),
    ('5uKztyRVkfi8l5B4F3BOc3', 'İnci'),
    ('OVKILfBDGQw8tc1xzWaT0M', 'i̇pek'),
    ('OVKILfBDGQw8tc1xzWaT0M', 'l̇pek'),
    ('OVKILfBDGQw8tc1xzWaT0M', 'İpek'),
    ('cUOkLFpIFads3NDuqlRnSk', ''),
    ('cUOkLFpIFads3NDuqlRnSk', '឴'),
    ('mUKTAJuESRz1PtZMVxuMT3', 'ipek');

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'answers are never changed'; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.answers (
    participant integer NOT NULL,
    trial integer NOT NULL,
    side text NOT NULL,
    response_ms double precision NOT NULL,
    input_device text,
    lost_focus boolean NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    CONSTRAINT ck_answers_input_device CHECK ((input_device = ANY (ARRAY['mouse'::text, 'touch'::text, 'pen'::text, 'keyboard'::text]))),
    CONSTRAINT ck_answers_response_ms CHECK ((response_ms >= (0)::double precision)),
    CONSTRAINT ck_answers_side CHECK ((side = ANY (ARRAY['left'::text, 'right'::text])))
);
CREATE TABLE public.credentials (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.login_attempts (
    id integer NOT NULL,
    attempted_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.login_attempts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.login_attempts_id_seq OWNED BY public.login_attempts.id;
CREATE TABLE public.participants (
    id integer NOT NULL,
    study text NOT NULL,
    pseudonym text NOT NULL,
    code text NOT NULL,
    simulated boolean NOT NULL,
    standing text NOT NULL,
    procedure text,
    arm text,
    language text,
    questions integer NOT NULL,
    answered integer NOT NULL,
    checks_left integer NOT NULL,
    failed_checks integer NOT NULL,
    consent_version text NOT NULL,
    consented_at timestamp with time zone NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    completed_at timestamp with time zone,
    CONSTRAINT ck_participants_answered CHECK (((answered >= 0) AND (answered <= questions))),
    CONSTRAINT ck_participants_completion CHECK (((completed_at IS NULL) OR (answered = questions))),
    CONSTRAINT ck_participants_standing CHECK ((standing = ANY (ARRAY['under_way'::text, 'usable'::text, 'failed'::text, 'withdrawn'::text]))),
    CONSTRAINT ck_participants_usable CHECK (((standing <> 'usable'::text) OR ((completed_at IS NOT NULL) AND (failed_checks = 0)))),
    CONSTRAINT ck_participants_withdrawal CHECK (((standing = 'withdrawn'::text) = (arm IS NULL)))
);
CREATE SEQUENCE public.participants_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.participants_id_seq OWNED BY public.participants.id;
CREATE TABLE public.reports (
    study text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    html text,
    problem text
);
CREATE TABLE public.studies (
    name text NOT NULL,
    state text NOT NULL,
    definition json NOT NULL,
    pictures json NOT NULL,
    design_digest text NOT NULL,
    quotas json NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT ck_studies_state CHECK ((state = ANY (ARRAY['open'::text, 'paused'::text, 'closed'::text])))
);
CREATE TABLE public.tokens (
    digest text NOT NULL,
    participant integer NOT NULL,
    original boolean NOT NULL
);
CREATE TABLE public.trials (
    participant integer NOT NULL,
    trial integer NOT NULL,
    left_item text NOT NULL,
    right_item text NOT NULL,
    emphasized text,
    instructed text,
    CONSTRAINT ck_trials_emphasized CHECK (((emphasized = left_item) OR (emphasized = right_item))),
    CONSTRAINT ck_trials_instructed CHECK ((instructed = ANY (ARRAY['left'::text, 'right'::text]))),
    CONSTRAINT ck_trials_pair CHECK ((left_item <> right_item)),
    CONSTRAINT ck_trials_trial CHECK ((trial >= 1))
);
CREATE TABLE public.workers (
    participant integer NOT NULL,
    study text NOT NULL,
    worker_id text NOT NULL,
    id_key text NOT NULL,
    parameters json NOT NULL
);
ALTER TABLE ONLY public.login_attempts ALTER COLUMN id SET DEFAULT nextval('public.login_attempts_id_seq'::regclass);
ALTER TABLE ONLY public.participants ALTER COLUMN id SET DEFAULT nextval('public.participants_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.answers VALUES (1, 1, 'left', 1923, 'mouse', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 2, 'right', 2402.4, 'touch', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 3, 'left', 2471.8, 'mouse', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 4, 'right', 1581.9, 'mouse', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 5, 'right', 2303.9, 'mouse', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 6, 'right', 755.6, 'touch', true, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 7, 'left', 2123.9, 'mouse', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (1, 8, 'right', 2216.2, 'touch', false, '2027-01-04 23:09:55.970561+09');
INSERT INTO public.answers VALUES (2, 1, 'left', 2409.3, 'touch', false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 2, 'right', 1077.2, 'mouse', false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 3, 'left', 2880.6, 'mouse', false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 4, 'left', 964.8, NULL, false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 5, 'left', 2357.9, NULL, false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 6, 'right', 1752, 'touch', false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 7, 'left', 1258.4, NULL, false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (2, 8, 'right', 2615.5, NULL, false, '2027-01-04 23:09:55.985319+09');
INSERT INTO public.answers VALUES (3, 1, 'left', 1700.6, NULL, false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 2, 'right', 2161.9, 'touch', false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 3, 'right', 2257.6, NULL, false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 4, 'left', 1597.4, NULL, false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 5, 'left', 1802.3, 'touch', false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 6, 'right', 2331.9, 'touch', true, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 7, 'right', 2117.9, 'mouse', false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (3, 8, 'left', 2426.3, NULL, false, '2027-01-04 23:09:55.996789+09');
INSERT INTO public.answers VALUES (4, 1, 'left', 1511.1, 'touch', false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 2, 'right', 1647.8, 'touch', false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 3, 'left', 2022.4, NULL, true, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 4, 'left', 1796.7, NULL, false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 5, 'left', 1702.8, 'touch', false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 6, 'right', 999.6, NULL, false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 7, 'right', 1536.1, 'mouse', false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (4, 8, 'right', 1645.4, 'mouse', false, '2027-01-04 23:09:56.007999+09');
INSERT INTO public.answers VALUES (7, 1, 'right', 814.2, 'mouse', false, '2027-01-04 23:09:56.048798+09');
INSERT INTO public.answers VALUES (7, 2, 'right', 676.8, 'mouse', false, '2027-01-04 23:09:56.048798+09');
INSERT INTO public.answers VALUES (7, 3, 'right', 2848.2, NULL, false, '2027-01-04 23:09:56.048798+09');
INSERT INTO public.answers VALUES (7, 4, 'right', 826, NULL, false, '2027-01-04 23:09:56.048798+09');
INSERT INTO public.answers VALUES (8, 1, 'left', 1976.5, 'mouse', false, '2027-01-04 23:09:56.059305+09');
INSERT INTO public.answers VALUES (8, 2, 'right', 928.8, NULL, false, '2027-01-04 23:09:56.059305+09');
INSERT INTO public.answers VALUES (8, 3, 'right', 593.6, 'mouse', false, '2027-01-04 23:09:56.059305+09');
INSERT INTO public.answers VALUES (8, 4, 'left', 1933.5, 'touch', false, '2027-01-04 23:09:56.059305+09');
INSERT INTO public.answers VALUES (10, 1, 'right', 761.1, NULL, false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 2, 'right', 543, NULL, false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 3, 'left', 2749.2, 'mouse', false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 4, 'right', 2527.8, NULL, false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 5, 'right', 1573.1, 'touch', false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 6, 'right', 2594.3, NULL, false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 7, 'right', 2419.9, NULL, false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (10, 8, 'left', 711.7, 'mouse', false, '2027-01-04 23:09:56.075916+09');
INSERT INTO public.answers VALUES (11, 1, 'left', 1170, 'touch', false, '2027-01-04 23:09:56.086342+09');
INSERT INTO public.answers VALUES (11, 2, 'right', 2602.8, 'touch', false, '2027-01-04 23:09:56.086342+09');
INSERT INTO public.answers VALUES (11, 3, 'left', 1228, NULL, false, '2027-01-04 23:09:56.086342+09');
INSERT INTO public.answers VALUES (11, 4, 'right', 838.4, NULL, false, '2027-01-04 23:09:56.086342+09');
INSERT INTO public.answers VALUES (12, 1, 'right', 597.8, 'mouse', false, '2027-01-04 23:09:56.096443+09');
INSERT INTO public.credentials VALUES ('signing_key', 'd332e82908da5da4090dfb9b751643bb020e532385578ed72387ae2b60c0dfd2');
INSERT INTO public.participants VALUES (1, 'fruit', 'p3de361255cb33340', 'NKEX3U6SMJ', false, 'usable', 'bandwagon', 'badged', 'en', 8, 8, 0, 0, '5c7ca8420e5c', '2027-01-04 23:09:55.962308+09', '2027-01-04 23:09:55.970561+09', '2027-01-04 23:09:55.970561+09');
INSERT INTO public.participants VALUES (2, 'fruit', 'pe14337783618d743', 'DCRVH5W48Y', false, 'usable', 'random', 'plain', 'en', 8, 8, 0, 0, '5c7ca8420e5c', '2027-01-04 23:09:55.980455+09', '2027-01-04 23:09:55.985319+09', '2027-01-04 23:09:55.985319+09');
INSERT INTO public.participants VALUES (3, 'fruit', 'p27fb4fe6a03c7b4e', 'FYC5DZWBKB', false, 'failed', 'random', 'plain', 'en', 8, 8, 0, 1, '5c7ca8420e5c', '2027-01-04 23:09:55.99225+09', '2027-01-04 23:09:55.996789+09', '2027-01-04 23:09:55.996789+09');
INSERT INTO public.participants VALUES (4, 'fruit', 'pa9e278e232e57ece', 'WFY3CHY437', false, 'failed', 'bandwagon', 'badged', 'en', 8, 8, 0, 2, '5c7ca8420e5c', '2027-01-04 23:09:56.00351+09', '2027-01-04 23:09:56.007999+09', '2027-01-04 23:09:56.007999+09');
INSERT INTO public.participants VALUES (5, 'fruit', 'pb86bc199cdfc8c4e', 'GNAE376JSM', false, 'withdrawn', NULL, NULL, NULL, 8, 8, 0, 0, '5c7ca8420e5c', '2027-01-04 23:09:56.014679+09', '2027-01-04 23:09:56.019146+09', '2027-01-04 23:09:56.019146+09');
INSERT INTO public.participants VALUES (6, 'fruit', 'p3f4c9010ada95e65', 'GCYEKM243P', false, 'withdrawn', NULL, NULL, NULL, 8, 8, 0, 2, '5c7ca8420e5c', '2027-01-04 23:09:56.02983+09', '2027-01-04 23:09:56.034418+09', '2027-01-04 23:09:56.034418+09');
INSERT INTO public.participants VALUES (7, 'fruit', 'pcdf1fecfd105ed33', 'GEHJZYWH7K', false, 'under_way', 'random', 'plain', 'en', 8, 4, 1, 0, '5c7ca8420e5c', '2027-01-04 23:09:56.044355+09', '2027-01-04 23:09:56.048798+09', NULL);
INSERT INTO public.participants VALUES (8, 'fruit', 'p79d4a9e85d27e8cc', 'NNJJWBTZR4', false, 'failed', 'bandwagon', 'badged', 'en', 8, 4, 1, 1, '5c7ca8420e5c', '2027-01-04 23:09:56.054776+09', '2027-01-04 23:09:56.059305+09', NULL);
INSERT INTO public.participants VALUES (9, 'fruit', 'p4f008691c6a63722', 'RSRC46Z86T', false, 'under_way', 'bandwagon', 'badged', 'en', 8, 0, 2, 0, '5c7ca8420e5c', '2027-01-04 23:09:56.065142+09', '2027-01-04 23:09:56.065142+09', NULL);
INSERT INTO public.participants VALUES (10, 'fruit', 'p6974df537efc7741', 'R8SZCDK3W4', true, 'usable', 'bandwagon', 'badged', 'en', 8, 8, 0, 0, '5c7ca8420e5c', '2027-01-04 23:09:56.071742+09', '2027-01-04 23:09:56.075916+09', '2027-01-04 23:09:56.075916+09');
INSERT INTO public.participants VALUES (11, 'tea', 'pd95b59c7b718ed87', 'FNUZX7M6YQ', false, 'usable', 'random', 'random', 'en', 4, 4, 0, 0, '8076590f76e4', '2027-01-04 23:09:56.082443+09', '2027-01-04 23:09:56.086342+09', '2027-01-04 23:09:56.086342+09');
INSERT INTO public.participants VALUES (12, 'tea', 'p13c592eb438fd1b2', 'XX4EFZQ4AY', false, 'under_way', 'random', 'random', 'en', 4, 1, 1, 0, '8076590f76e4', '2027-01-04 23:09:56.092568+09', '2027-01-04 23:09:56.096443+09', NULL);
INSERT INTO public.reports VALUES ('fruit', '2027-01-04 23:09:56.099631+09', '2027-01-04 23:09:56.099631+09', '2027-01-04 23:09:56.099631+09', '<p>A report on simulated answers.</p>', NULL);
INSERT INTO public.studies VALUES ('fruit', 'open', '{"format": 1, "name": "fruit", "languages": ["en", "ja"], "title": {"en": "Fruit", "ja": "\u679c\u7269"}, "question": {"en": "Which do you like better?", "ja": "\u3069\u3061\u3089\u304c\u597d\u304d\u3067\u3059\u304b\uff1f"}, "consent": {"en": "Do you **agree**?", "ja": "Do you **agree**?"}, "instructions": {"en": "Pick one.", "ja": "Pick one."}, "debrief": {"en": "The badge was assigned at random.", "ja": "The badge was assigned at random."}, "captions": true, "questions": 8, "attention_checks": ["left", "right"], "repeat_pairs": "after_all", "quota": 20, "lease_minutes": 15.0, "emphasis": {"label": {"en": "Popular", "ja": "\u4eba\u6c17"}, "scale": 1.2}, "recruiter": {"preset": "prolific", "id_parameter": "PROLIFIC_PID", "keep_parameters": ["STUDY_ID", "SESSION_ID"], "ask_id": false, "reject_after": 2, "completed": {"code": "DONE", "redirect": "https://app.prolific.com/submissions/complete?cc={code}"}, "failed_checks": {"code": "FAILED", "redirect": "https://app.prolific.com/submissions/complete?cc={code}"}, "declined": {"code": "NO", "redirect": "https://app.prolific.com/submissions/complete?cc={code}"}}, "arms": [{"procedure": "random", "name": "plain", "sides": "random", "badge": "none", "unbadged_share": 0.0, "quota": null}, {"procedure": "bandwagon", "name": "badged", "sides": "random", "badge": "random", "unbadged_share": 0.25, "quota": null}], "items": [{"id": "apple", "label": {"en": "Apple", "ja": "Apple"}, "picture": "apple.svg"}, {"id": "\u68a8", "label": {"en": "Pear", "ja": "Pear"}, "picture": null}, {"id": "plum", "label": {"en": "Plum", "ja": "Plum"}, "picture": null}, {"id": "fig", "label": {"en": "Fig", "ja": "Fig"}, "picture": null}]}', '{"apple": "f85e4b8fa527d24226d0140fa5de35bfebfe51cd221d074f39ce2bf0a7733858"}', '793394efa81d8a6c86eb59fb13f23b47dcef46b40337dfe1ae101ade98cae27c', '{"plain": 20, "badged": 20}', '2027-01-04 23:09:55.938433+09');
INSERT INTO public.studies VALUES ('tea', 'open', '{"format": 1, "name": "tea", "languages": ["en"], "title": {"en": "Tea"}, "question": {"en": "Which do you like better?"}, "consent": {"en": "Do you agree?"}, "instructions": {"en": "Pick one."}, "debrief": {"en": "Sides were drawn at random."}, "captions": true, "questions": 4, "attention_checks": ["right"], "repeat_pairs": "after_all", "quota": null, "lease_minutes": 15.0, "emphasis": {"label": null, "scale": 1.0}, "recruiter": {"preset": null, "id_parameter": null, "keep_parameters": [], "ask_id": false, "reject_after": 2, "completed": {"code": null, "redirect": null}, "failed_checks": null, "declined": null}, "arms": [{"procedure": "random", "name": "random", "sides": "random", "badge": "none", "unbadged_share": 0.0, "quota": null}], "items": [{"id": "green", "label": {"en": "Green"}, "picture": null}, {"id": "black", "label": {"en": "Black"}, "picture": null}, {"id": "mint", "label": {"en": "Mint"}, "picture": null}]}', '{}', '227a67e174a1d681e7acd17de4f62ef2406bc06b34078b0e6157e6438bb208fd', '{"random": null}', '2027-01-04 23:09:55.942424+09');
INSERT INTO public.tokens VALUES ('f7ae40901ce8b1bc62922a728d1e5b68dcb40340bf9f8731f9a7cdbb6654c8e6', 1, true);
INSERT INTO public.tokens VALUES ('8cba5c9fb7cf65dc3d0f6f4260bae51eb02f66211f2ae2d7297373c108af324f', 2, true);
INSERT INTO public.tokens VALUES ('9cbc94e5b8d05cfe05837942b86906c4f4e554c4bb15080dcb09b9fd338c6fb6', 3, true);
INSERT INTO public.tokens VALUES ('c2546d9df55856ec761cb875a87bc89e955fe04aeaf727feb5790f8e067ac3f6', 4, true);
INSERT INTO public.tokens VALUES ('ebf36dd64ef726efb7e415da0e58f2566ed670d5f89eb96d534e76d9cd02d28a', 5, true);
INSERT INTO public.tokens VALUES ('23dbc496e0f1f93ad7c91a69666d25e189e51b760e7ce4a46bd22713734a48aa', 6, true);
INSERT INTO public.tokens VALUES ('03f45be4f274d9310a7bd0caf788cc2ba1d99ce34e324c9470cb61aa729fb919', 7, true);
INSERT INTO public.tokens VALUES ('e3bfdf5dca89ed0712c97bbe273aa3096c9df62ed768e29bb94737c84a38a8ba', 8, true);
INSERT INTO public.tokens VALUES ('6fcfaf6bfb0e06355bcd981a500c7177f9182cb73e21829993a5a5b9c092870a', 9, true);
INSERT INTO public.tokens VALUES ('c71473db41771e2a5d7e57fa68222de359b938d8dd7af612f2073199c14eba7f', 10, true);
INSERT INTO public.tokens VALUES ('85bc3ead7824c0667f3cbc95a17222f189f0adbafb3bfd9403804c67eaec842a', 11, true);
INSERT INTO public.tokens VALUES ('70723729a9c95d40a8d8076ef3f538ec8fd986e8c1b81246a29ed51960531073', 12, true);
INSERT INTO public.trials VALUES (1, 1, 'apple', 'plum', NULL, NULL);
INSERT INTO public.trials VALUES (1, 2, 'fig', 'plum', 'fig', NULL);
INSERT INTO public.trials VALUES (1, 3, 'plum', 'apple', NULL, 'left');
INSERT INTO public.trials VALUES (1, 4, 'plum', '梨', 'plum', NULL);
INSERT INTO public.trials VALUES (1, 5, 'apple', '梨', '梨', NULL);
INSERT INTO public.trials VALUES (1, 6, 'plum', '梨', NULL, 'right');
INSERT INTO public.trials VALUES (1, 7, 'fig', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (1, 8, '梨', 'fig', '梨', NULL);
INSERT INTO public.trials VALUES (2, 1, 'apple', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (2, 2, 'plum', 'fig', NULL, NULL);
INSERT INTO public.trials VALUES (2, 3, 'fig', 'plum', NULL, 'left');
INSERT INTO public.trials VALUES (2, 4, 'fig', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (2, 5, 'apple', 'plum', NULL, NULL);
INSERT INTO public.trials VALUES (2, 6, 'plum', 'fig', NULL, 'right');
INSERT INTO public.trials VALUES (2, 7, '梨', 'plum', NULL, NULL);
INSERT INTO public.trials VALUES (2, 8, '梨', 'fig', NULL, NULL);
INSERT INTO public.trials VALUES (3, 1, 'fig', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (3, 2, 'plum', 'fig', NULL, NULL);
INSERT INTO public.trials VALUES (3, 3, '梨', 'plum', NULL, 'left');
INSERT INTO public.trials VALUES (3, 4, 'apple', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (3, 5, 'plum', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (3, 6, 'fig', 'plum', NULL, 'right');
INSERT INTO public.trials VALUES (3, 7, 'fig', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (3, 8, 'plum', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (4, 1, '梨', 'fig', NULL, NULL);
INSERT INTO public.trials VALUES (4, 2, 'plum', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (4, 3, 'apple', 'fig', NULL, 'right');
INSERT INTO public.trials VALUES (4, 4, 'apple', '梨', '梨', NULL);
INSERT INTO public.trials VALUES (4, 5, 'fig', 'apple', 'apple', NULL);
INSERT INTO public.trials VALUES (4, 6, 'plum', '梨', NULL, 'left');
INSERT INTO public.trials VALUES (4, 7, 'plum', 'fig', 'plum', NULL);
INSERT INTO public.trials VALUES (4, 8, 'plum', 'apple', 'plum', NULL);
INSERT INTO public.trials VALUES (7, 1, '梨', 'fig', NULL, NULL);
INSERT INTO public.trials VALUES (7, 2, 'plum', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (7, 3, 'apple', 'plum', NULL, 'right');
INSERT INTO public.trials VALUES (7, 4, 'plum', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (7, 5, 'fig', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (7, 6, 'fig', 'plum', NULL, 'left');
INSERT INTO public.trials VALUES (7, 7, '梨', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (7, 8, 'fig', 'plum', NULL, NULL);
INSERT INTO public.trials VALUES (8, 1, 'fig', 'plum', 'fig', NULL);
INSERT INTO public.trials VALUES (8, 2, '梨', 'plum', '梨', NULL);
INSERT INTO public.trials VALUES (8, 3, 'fig', '梨', NULL, 'left');
INSERT INTO public.trials VALUES (8, 4, 'apple', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (8, 5, 'apple', 'plum', NULL, NULL);
INSERT INTO public.trials VALUES (8, 6, '梨', 'fig', NULL, 'right');
INSERT INTO public.trials VALUES (8, 7, 'fig', '梨', '梨', NULL);
INSERT INTO public.trials VALUES (8, 8, 'fig', 'apple', 'fig', NULL);
INSERT INTO public.trials VALUES (9, 1, '梨', 'plum', '梨', NULL);
INSERT INTO public.trials VALUES (9, 2, '梨', 'fig', NULL, NULL);
INSERT INTO public.trials VALUES (9, 3, 'plum', '梨', NULL, 'left');
INSERT INTO public.trials VALUES (9, 4, '梨', 'apple', 'apple', NULL);
INSERT INTO public.trials VALUES (9, 5, 'apple', 'plum', 'plum', NULL);
INSERT INTO public.trials VALUES (9, 6, '梨', 'plum', NULL, 'right');
INSERT INTO public.trials VALUES (9, 7, 'plum', 'fig', 'plum', NULL);
INSERT INTO public.trials VALUES (9, 8, 'fig', 'apple', 'fig', NULL);
INSERT INTO public.trials VALUES (10, 1, 'plum', 'apple', NULL, NULL);
INSERT INTO public.trials VALUES (10, 2, 'fig', 'apple', 'apple', NULL);
INSERT INTO public.trials VALUES (10, 3, 'apple', '梨', NULL, 'left');
INSERT INTO public.trials VALUES (10, 4, 'plum', '梨', '梨', NULL);
INSERT INTO public.trials VALUES (10, 5, '梨', 'apple', '梨', NULL);
INSERT INTO public.trials VALUES (10, 6, 'apple', 'plum', NULL, 'right');
INSERT INTO public.trials VALUES (10, 7, 'plum', 'fig', 'plum', NULL);
INSERT INTO public.trials VALUES (10, 8, 'fig', '梨', NULL, NULL);
INSERT INTO public.trials VALUES (11, 1, 'black', 'green', NULL, NULL);
INSERT INTO public.trials VALUES (11, 2, 'black', 'mint', NULL, 'right');
INSERT INTO public.trials VALUES (11, 3, 'green', 'mint', NULL, NULL);
INSERT INTO public.trials VALUES (11, 4, 'mint', 'black', NULL, NULL);
INSERT INTO public.trials VALUES (12, 1, 'black', 'green', NULL, NULL);
INSERT INTO public.trials VALUES (12, 2, 'mint', 'black', NULL, 'right');
INSERT INTO public.trials VALUES (12, 3, 'black', 'mint', NULL, NULL);
INSERT INTO public.trials VALUES (12, 4, 'mint', 'green', NULL, NULL);
INSERT INTO public.workers VALUES (1, 'fruit', 'passed', 'passed', '{"STUDY_ID": "wave1", "SESSION_ID": "s-passed"}');
INSERT INTO public.workers VALUES (2, 'fruit', 'passed-too', 'passed-too', '{"STUDY_ID": "wave1", "SESSION_ID": "s-passed-too"}');
INSERT INTO public.workers VALUES (3, 'fruit', 'slipped', 'slipped', '{"STUDY_ID": "wave1", "SESSION_ID": "s-slipped"}');
INSERT INTO public.workers VALUES (4, 'fruit', 'failed', 'failed', '{"STUDY_ID": "wave1", "SESSION_ID": "s-failed"}');
INSERT INTO public.workers VALUES (5, 'fruit', 'withdrew', 'withdrew', '{"STUDY_ID": "wave1", "SESSION_ID": "s-withdrew"}');
INSERT INTO public.workers VALUES (6, 'fruit', 'failed-withdrew', 'failed-withdrew', '{"STUDY_ID": "wave1", "SESSION_ID": "s-failed-withdrew"}');
INSERT INTO public.workers VALUES (7, 'fruit', 'under-way', 'under-way', '{"STUDY_ID": "wave1", "SESSION_ID": "s-under-way"}');
INSERT INTO public.workers VALUES (8, 'fruit', 'slipped-under-way', 'slipped-under-way', '{"STUDY_ID": "wave1", "SESSION_ID": "s-slipped-under-way"}');
INSERT INTO public.workers VALUES (9, 'fruit', 'consented', 'consented', '{"STUDY_ID": "wave1", "SESSION_ID": "s-consented"}');
SELECT pg_catalog.setval('public.login_attempts_id_seq', 1, false);
SELECT pg_catalog.setval('public.participants_id_seq', 12, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT pk_answers PRIMARY KEY (participant, trial);
ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT pk_credentials PRIMARY KEY (name);
ALTER TABLE ONLY public.login_attempts
    ADD CONSTRAINT pk_login_attempts PRIMARY KEY (id);
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT pk_participants PRIMARY KEY (id);
ALTER TABLE ONLY public.reports
    ADD CONSTRAINT pk_reports PRIMARY KEY (study);
ALTER TABLE ONLY public.studies
    ADD CONSTRAINT pk_studies PRIMARY KEY (name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT pk_tokens PRIMARY KEY (digest);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT pk_trials PRIMARY KEY (participant, trial);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (participant);
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT uq_participants_code UNIQUE (code);
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT uq_participants_pseudonym UNIQUE (pseudonym);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT uq_workers_study_id_key UNIQUE (study, id_key);
CREATE INDEX ix_participants_study_simulated_standing_arm ON public.participants USING btree (study, simulated, standing, arm);
CREATE INDEX ix_tokens_participant ON public.tokens USING btree (participant);
CREATE TRIGGER answers_stand BEFORE UPDATE ON public.answers FOR EACH ROW EXECUTE FUNCTION public.refuse_change();
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT fk_answers_trials FOREIGN KEY (participant, trial) REFERENCES public.trials(participant, trial) ON DELETE CASCADE;
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT fk_participants_studies FOREIGN KEY (study) REFERENCES public.studies(name);
ALTER TABLE ONLY public.reports
    ADD CONSTRAINT fk_reports_studies FOREIGN KEY (study) REFERENCES public.studies(name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT fk_tokens_participants FOREIGN KEY (participant) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT fk_trials_participants FOREIGN KEY (participant) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT fk_workers_participants FOREIGN KEY (participant) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT fk_workers_studies FOREIGN KEY (study) REFERENCES public.studies(name);

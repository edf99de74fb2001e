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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.activity (
    resolution text NOT NULL COLLATE pg_catalog."C",
    starts_at bigint NOT NULL,
    strategy text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    turns bigint NOT NULL,
    failed_turns bigint NOT NULL,
    duration_ms bigint NOT NULL,
    model_calls bigint NOT NULL,
    tool_calls bigint NOT NULL,
    repeated_calls bigint NOT NULL,
    overflows bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    compactions bigint NOT NULL,
    failed_compactions bigint NOT NULL,
    measured_compactions bigint NOT NULL,
    identifiers_lost bigint NOT NULL,
    window_switches bigint NOT NULL,
    retrievals bigint NOT NULL,
    retrieval_misses bigint NOT NULL,
    first_retrievals bigint NOT NULL,
    outcomes bigint NOT NULL,
    successes bigint NOT NULL,
    tokens_before bigint NOT NULL,
    tokens_after bigint NOT NULL,
    summary_tokens bigint NOT NULL,
    cancelled_turns bigint NOT NULL,
    nanodollars bigint NOT NULL,
    unpriced_turns bigint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
CREATE TABLE public.agents (
    id text NOT NULL COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    revision bigint,
    seen_at bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.attempt_users (
    stage_id bigint NOT NULL,
    key bigint NOT NULL,
    treated bigint NOT NULL,
    opted_out bigint NOT NULL
);
CREATE TABLE public.batches (
    id text NOT NULL COLLATE pg_catalog."C",
    received_at bigint NOT NULL
);
CREATE TABLE public.census (
    stage_id bigint NOT NULL,
    arm text NOT NULL COLLATE pg_catalog."C",
    sign text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    sessions bigint NOT NULL,
    hit bigint NOT NULL
);
CREATE TABLE public.checks (
    stage_id bigint NOT NULL,
    is_final bigint NOT NULL,
    json text NOT NULL
);
CREATE TABLE public.definitions (
    revision bigint NOT NULL,
    json text NOT NULL
);
CREATE TABLE public.deployment (
    id bigint NOT NULL,
    salt text NOT NULL,
    CONSTRAINT deployment_id_check CHECK ((id = 1))
);
CREATE TABLE public.feedback (
    hash bigint NOT NULL,
    metric bigint NOT NULL,
    id bigint NOT NULL,
    value double precision NOT NULL,
    user_id text NOT NULL,
    revision bigint NOT NULL,
    hour bigint NOT NULL,
    kept_until bigint NOT NULL
);
CREATE TABLE public.feedback_version (
    version bigint NOT NULL
);
CREATE TABLE public.kills (
    flag text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.leases (
    job text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL,
    taken_at bigint NOT NULL
);
CREATE TABLE public.looks (
    stage_id bigint NOT NULL,
    slot bigint NOT NULL,
    json text NOT NULL
);
CREATE TABLE public.recent_sessions (
    id bigint NOT NULL,
    stage_id bigint NOT NULL,
    keys text NOT NULL
);
ALTER TABLE public.recent_sessions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.recent_sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.revisions (
    revision bigint NOT NULL,
    made_at bigint NOT NULL,
    author text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    detail text NOT NULL,
    why text
);
CREATE TABLE public.rollouts (
    name text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    attempt bigint NOT NULL,
    stage bigint NOT NULL,
    baked_ms bigint NOT NULL,
    baking_since bigint,
    note text NOT NULL,
    harm text,
    announced text NOT NULL,
    alarm text,
    ready_at_ms bigint
);
CREATE TABLE public.schedule (
    id bigint NOT NULL,
    saved_checks bigint NOT NULL,
    ended_at bigint NOT NULL,
    rest_ms bigint NOT NULL,
    watched_ms bigint NOT NULL,
    CONSTRAINT schedule_id_check CHECK ((id = 1))
);
CREATE TABLE public.session_counters (
    stage_id bigint NOT NULL,
    key bigint NOT NULL,
    reports bigint DEFAULT 0 NOT NULL,
    hour bigint,
    heard_at bigint DEFAULT 0 NOT NULL,
    turns bigint DEFAULT 0 NOT NULL,
    failed_turns bigint DEFAULT 0 NOT NULL,
    cancelled_turns bigint DEFAULT 0 NOT NULL,
    duration_ms bigint DEFAULT 0 NOT NULL,
    model_calls bigint DEFAULT 0 NOT NULL,
    tool_calls bigint DEFAULT 0 NOT NULL,
    repeated_calls bigint DEFAULT 0 NOT NULL,
    overflows bigint DEFAULT 0 NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    cached_tokens bigint DEFAULT 0 NOT NULL,
    cache_write_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    compactions bigint DEFAULT 0 NOT NULL,
    failed_compactions bigint DEFAULT 0 NOT NULL,
    measured_compactions bigint DEFAULT 0 NOT NULL,
    identifiers_lost bigint DEFAULT 0 NOT NULL,
    window_switches bigint DEFAULT 0 NOT NULL,
    retrievals bigint DEFAULT 0 NOT NULL,
    retrieval_misses bigint DEFAULT 0 NOT NULL,
    first_retrievals bigint DEFAULT 0 NOT NULL,
    outcomes bigint DEFAULT 0 NOT NULL,
    successes bigint DEFAULT 0 NOT NULL,
    turns_before bigint,
    failed_before bigint,
    since_compaction text,
    model text COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    user_id text,
    session_id text COLLATE pg_catalog."C",
    nanodollars bigint DEFAULT 0 NOT NULL,
    unpriced_turns bigint DEFAULT 0 NOT NULL,
    agent text,
    agent_id text
)
WITH (fillfactor='80');
CREATE TABLE public.sign_in_codes (
    hash text NOT NULL,
    masked_token text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.split_counters (
    stage_id bigint NOT NULL,
    label text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C",
    arm text NOT NULL COLLATE pg_catalog."C",
    turns bigint NOT NULL,
    failed_turns bigint NOT NULL,
    duration_ms bigint NOT NULL,
    model_calls bigint NOT NULL,
    tool_calls bigint NOT NULL,
    repeated_calls bigint NOT NULL,
    overflows bigint NOT NULL,
    input_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    compactions bigint NOT NULL,
    failed_compactions bigint NOT NULL,
    measured_compactions bigint NOT NULL,
    identifiers_lost bigint NOT NULL,
    window_switches bigint NOT NULL,
    retrievals bigint NOT NULL,
    retrieval_misses bigint NOT NULL,
    first_retrievals bigint NOT NULL,
    outcomes bigint NOT NULL,
    successes bigint NOT NULL,
    cancelled_turns bigint DEFAULT 0 NOT NULL,
    nanodollars bigint DEFAULT 0 NOT NULL,
    unpriced_turns bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.stages (
    id bigint NOT NULL,
    rollout text NOT NULL COLLATE pg_catalog."C",
    attempt bigint NOT NULL,
    stage bigint NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    ended_at bigint,
    session_key text DEFAULT 'session'::text NOT NULL,
    purged_at bigint
);
CREATE TABLE public.tokens (
    hash text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    revoked_at bigint
);
CREATE TABLE public.unit_totals (
    stage_id bigint NOT NULL,
    arm text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    sessions bigint NOT NULL,
    users bigint NOT NULL,
    replayed bigint NOT NULL
);
CREATE TABLE public.user_counters (
    stage_id bigint NOT NULL,
    key bigint NOT NULL,
    reports bigint DEFAULT 0 NOT NULL,
    hour bigint,
    turns bigint DEFAULT 0 NOT NULL,
    failed_turns bigint DEFAULT 0 NOT NULL,
    cancelled_turns bigint DEFAULT 0 NOT NULL,
    duration_ms bigint DEFAULT 0 NOT NULL,
    model_calls bigint DEFAULT 0 NOT NULL,
    tool_calls bigint DEFAULT 0 NOT NULL,
    repeated_calls bigint DEFAULT 0 NOT NULL,
    overflows bigint DEFAULT 0 NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    cached_tokens bigint DEFAULT 0 NOT NULL,
    cache_write_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    compactions bigint DEFAULT 0 NOT NULL,
    failed_compactions bigint DEFAULT 0 NOT NULL,
    measured_compactions bigint DEFAULT 0 NOT NULL,
    identifiers_lost bigint DEFAULT 0 NOT NULL,
    window_switches bigint DEFAULT 0 NOT NULL,
    retrievals bigint DEFAULT 0 NOT NULL,
    retrieval_misses bigint DEFAULT 0 NOT NULL,
    first_retrievals bigint DEFAULT 0 NOT NULL,
    outcomes bigint DEFAULT 0 NOT NULL,
    successes bigint DEFAULT 0 NOT NULL,
    user_id text,
    nanodollars bigint DEFAULT 0 NOT NULL,
    unpriced_turns bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.webhook_cursor (
    id bigint NOT NULL,
    revision bigint NOT NULL,
    CONSTRAINT webhook_cursor_id_check CHECK ((id = 1))
);
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	initial	2026-12-31 06:04:08.055576+00	t	\\xcae6900fb629bc08c87d0a2c9f6264126067194c8e87eb986d679533e648e2ef7f5ba422524dfafd2836b164d7b2dd4c	149198204
2	sessions	2026-12-31 06:04:08.055576+00	t	\\x02f479e12853030080cd205789afc160a637d4dbb679ff850a72b959ecb86df43f8948a68f42cd3a4485a588d640ac8c	61526670
3	proof	2026-12-31 06:04:08.055576+00	t	\\xe161cc4af9239a76f7b4b4f53cebf6306fd946366ad69b075f3946e3c442f9a152708f928ba56602066c387e4752a19e	22660048
4	console	2026-12-31 06:04:08.055576+00	t	\\x6ef8a6158b81e13e40cd1ebb2818bfaaeec54bd3363d2a7d2184862f3b091eb6c30f2fd2046342974adc113f8c1df6b4	24342283
\.
COPY public.activity (resolution, starts_at, strategy, model, version, turns, failed_turns, duration_ms, model_calls, tool_calls, repeated_calls, overflows, input_tokens, cached_tokens, cache_write_tokens, output_tokens, compactions, failed_compactions, measured_compactions, identifiers_lost, window_switches, retrievals, retrieval_misses, first_retrievals, outcomes, successes, tokens_before, tokens_after, summary_tokens, cancelled_turns, nanodollars, unpriced_turns, agent) FROM stdin;
1h	1798696800000	fresh_window	model-0	2.4.0	80	0	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	20	20	5	20	20	16	140000	16000	0	0	598440000	0	gardener
1h	1798696800000	fresh_window	model-1	2.4.0	80	4	73600	240	160	4	4	334400	240000	7200	16000	20	0	20	40	20	20	0	10	20	16	140000	16000	0	0	414400000	0	gardener
1h	1798696800000	summary	model-0	2.4.0	240	60	220560	720	480	0	0	1001040	720000	21600	48000	60	0	60	120	0	0	0	0	60	48	420000	48000	18000	0	1795320000	0	gardener
5m	1798696800000	fresh_window	model-0	2.4.0	80	0	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	20	20	5	20	20	16	140000	16000	0	0	598440000	0	gardener
5m	1798696800000	fresh_window	model-1	2.4.0	80	4	73600	240	160	4	4	334400	240000	7200	16000	20	0	20	40	20	20	0	10	20	16	140000	16000	0	0	414400000	0	gardener
5m	1798696800000	summary	model-0	2.4.0	240	60	220560	720	480	0	0	1001040	720000	21600	48000	60	0	60	120	0	0	0	0	60	48	420000	48000	18000	0	1795320000	0	gardener
5s	1798697045000	fresh_window	model-0	2.4.0	80	0	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	20	20	5	20	20	16	140000	16000	0	0	598440000	0	gardener
5s	1798697045000	fresh_window	model-1	2.4.0	80	4	73600	240	160	4	4	334400	240000	7200	16000	20	0	20	40	20	20	0	10	20	16	140000	16000	0	0	414400000	0	gardener
5s	1798697045000	summary	model-0	2.4.0	240	60	220560	720	480	0	0	1001040	720000	21600	48000	60	0	60	120	0	0	0	0	60	48	420000	48000	18000	0	1795320000	0	gardener
5s	1798697045000	summary	model-1	2.4.0	240	64	220800	720	480	12	12	1003200	720000	21600	48000	60	0	60	120	0	0	0	0	60	48	420000	48000	18000	0	1243200000	0	gardener
1h	1798696800000	summary	model-1	2.4.0	241	64	221701	723	482	12	12	1007209	723000	21690	48200	60	0	60	120	0	0	0	0	60	48	420000	48000	18000	0	1248209000	0	gardener
5m	1798696800000	summary	model-1	2.4.0	241	64	221701	723	482	12	12	1007209	723000	21690	48200	60	0	60	120	0	0	0	0	60	48	420000	48000	18000	0	1248209000	0	gardener
5s	1798697050000	summary	model-1	2.4.0	1	0	901	3	2	0	0	4009	3000	90	200	0	0	0	0	0	0	0	0	0	0	0	0	0	0	5009000	0	gardener
\.
COPY public.agents (id, version, revision, seen_at) FROM stdin;
agent-1	2.4.0	2	1798697049593
\.
COPY public.attempt_users (stage_id, key, treated, opted_out) FROM stdin;
14	90104291876036661	1	0
14	98223272113598082	1	0
14	108239373713875774	1	0
14	151371291179159294	1	0
14	277751701327863657	1	0
14	290032985888181402	1	0
14	291425743720407844	1	0
14	395201445705159720	1	0
14	445004757021270394	1	0
14	636808389523816999	1	0
14	691112287933135705	1	0
14	712567065791333880	1	0
14	764595625367880360	1	0
14	809090680923681750	1	0
14	838249141608446210	1	0
14	889678792346258418	1	0
14	945915270637695147	1	0
14	966216997714143314	1	0
14	1048705882454382597	1	0
14	1111177943888893482	1	0
14	1121047453370883257	1	0
14	1131107362731011984	1	0
14	1219660328296741571	1	0
14	1299922306565909524	1	0
14	1310467793772863902	1	0
14	1415629853511662006	1	0
14	1420984005024912782	1	0
14	1461508637500448614	1	0
14	1480500091262657190	1	0
14	1482096291163307926	1	0
14	1499505066277838410	1	0
14	1602101995399667879	1	0
14	1689597793038159795	1	0
14	1788967319278515744	1	0
14	1812205814469231841	1	0
14	1866549508698072330	1	0
14	1994117721927745856	1	0
14	2016916683893221591	1	0
14	2080841460188306035	1	0
14	2244333730878329916	1	0
15	90104291876036661	1	0
15	98223272113598082	1	0
15	108239373713875774	1	0
15	151371291179159294	1	0
15	277751701327863657	1	0
15	290032985888181402	1	0
15	291425743720407844	1	0
15	395201445705159720	1	0
15	445004757021270394	1	0
15	636808389523816999	1	0
15	691112287933135705	1	0
15	712567065791333880	1	0
15	764595625367880360	1	0
15	809090680923681750	1	0
15	838249141608446210	1	0
15	889678792346258418	1	0
15	945915270637695147	1	0
15	966216997714143314	1	0
15	1048705882454382597	1	0
15	1111177943888893482	1	0
15	1121047453370883257	1	0
15	1131107362731011984	1	0
15	1219660328296741571	1	0
15	1299922306565909524	1	0
15	1310467793772863902	1	0
15	1415629853511662006	1	0
15	1420984005024912782	1	0
15	1461508637500448614	1	0
15	1480500091262657190	1	0
15	1482096291163307926	1	0
15	1499505066277838410	1	0
15	1602101995399667879	1	0
15	1689597793038159795	1	0
15	1788967319278515744	1	0
15	1812205814469231841	1	0
15	1866549508698072330	1	0
15	1994117721927745856	1	0
15	2016916683893221591	1	0
15	2080841460188306035	1	0
15	2244333730878329916	1	0
\.
COPY public.batches (id, received_at) FROM stdin;
short-replies-1	1798697049593
fresh-windows-2	1798697049971
sent-twice	1798697050058
\.
COPY public.census (stage_id, arm, sign, model, version, sessions, hit) FROM stdin;
14	treatment	failed_turns	model-0	2.4.0	20	20
14	treatment	failed_turns	model-1	2.4.0	20	20
14	treatment	cancelled_turns	model-0	2.4.0	20	0
14	treatment	cancelled_turns	model-1	2.4.0	20	0
14	treatment	failed_compactions	model-0	2.4.0	20	0
14	treatment	failed_compactions	model-1	2.4.0	20	0
14	treatment	failed_after_compaction	model-0	2.4.0	20	20
14	treatment	failed_after_compaction	model-1	2.4.0	20	20
14	treatment	silent	model-0	2.4.0	20	0
14	treatment	silent	model-1	2.4.0	20	0
14	treatment	unfinished	model-0	2.4.0	20	0
14	treatment	unfinished	model-1	2.4.0	20	0
14	control	failed_turns	model-0	2.4.0	20	0
14	control	failed_turns	model-1	2.4.0	20	0
14	control	cancelled_turns	model-0	2.4.0	20	0
14	control	cancelled_turns	model-1	2.4.0	20	0
14	control	failed_compactions	model-0	2.4.0	20	0
14	control	failed_compactions	model-1	2.4.0	20	0
14	control	failed_after_compaction	model-0	2.4.0	20	0
14	control	failed_after_compaction	model-1	2.4.0	20	0
14	control	silent	model-0	2.4.0	20	0
14	control	silent	model-1	2.4.0	20	0
14	control	unfinished	model-0	2.4.0	20	0
14	control	unfinished	model-1	2.4.0	20	0
17	treatment	failed_turns	model-0	2.4.0	20	0
17	treatment	failed_turns	model-1	2.4.0	20	4
17	treatment	cancelled_turns	model-0	2.4.0	20	0
17	treatment	cancelled_turns	model-1	2.4.0	20	0
17	treatment	failed_compactions	model-0	2.4.0	20	0
17	treatment	failed_compactions	model-1	2.4.0	20	0
17	treatment	failed_after_compaction	model-0	2.4.0	20	0
17	treatment	failed_after_compaction	model-1	2.4.0	20	4
17	treatment	silent	model-0	2.4.0	20	0
17	treatment	silent	model-1	2.4.0	20	0
17	treatment	unfinished	model-0	2.4.0	20	0
17	treatment	unfinished	model-1	2.4.0	20	0
17	control	failed_turns	model-0	2.4.0	20	0
17	control	failed_turns	model-1	2.4.0	20	4
17	control	cancelled_turns	model-0	2.4.0	20	0
17	control	cancelled_turns	model-1	2.4.0	20	0
17	control	failed_compactions	model-0	2.4.0	20	0
17	control	failed_compactions	model-1	2.4.0	20	0
17	control	failed_after_compaction	model-0	2.4.0	20	0
17	control	failed_after_compaction	model-1	2.4.0	20	4
17	control	silent	model-0	2.4.0	20	0
17	control	silent	model-1	2.4.0	20	0
17	control	unfinished	model-0	2.4.0	20	0
17	control	unfinished	model-1	2.4.0	20	0
\.
COPY public.checks (stage_id, is_final, json) FROM stdin;
15	0	{"at":"2026-12-31T06:04:10.13895689Z","age":{"secs":0,"nanos":171900022},"took":{"secs":0,"nanos":7769541},"took_before":{"secs":0,"nanos":7863448},"is_final":false,"evidence":{"arms":{"treatment":{"units":0,"counters":{},"scores":{}},"control":{"units":0,"counters":{},"scores":{}}},"metrics":{"cost":{"sums":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"csat":{"sums":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"dollars":{"sums":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"failed_turns":{"sums":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"retrieval_misses":{"sums":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}}},"sessions":{"failed":[],"blind":[],"repeating":[]},"worst":{},"splits":{},"silent":{},"split_scores":{},"feedback_version":2,"excluded":{},"replayed":0,"opt_outs":{"treated_users":40,"opted_out":0},"unfinished":null,"suspect_slice":null,"sampled":null}}
17	0	{"at":"2026-12-31T06:04:11.733927883Z","age":{"secs":1,"nanos":985835081},"took":{"secs":0,"nanos":40126255},"took_before":{"secs":0,"nanos":44870643},"is_final":false,"evidence":{"arms":{"treatment":{"units":40,"counters":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"failed_turns":4,"first_retrievals":30,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"retrieval_misses":5,"retrievals":40,"successes":32,"tool_calls":320,"turns":160,"window_switches":40},"scores":{"csat":{"count":40,"total":120.0}}},"control":{"units":40,"counters":{"cache_write_tokens":14490,"cached_tokens":483000,"compactions":40,"duration_ms":148021,"failed_turns":4,"identifiers_lost":80,"input_tokens":672089,"measured_compactions":40,"model_calls":483,"nanodollars":1017849000,"outcomes":40,"output_tokens":32200,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":322,"turns":161},"scores":{"csat":{"count":40,"total":120.0}}}},"metrics":{"cost":{"sums":{"treatment":{"n":40,"y":399680.0,"x":160.0,"yy":4000510240.0,"xy":1598720.0,"xx":640.0},"control":{"n":40,"y":402011.5,"x":161.0,"yy":4049433270.25,"xy":1619703.5,"xx":649.0}},"adjusted":{"treatment":{"n":40,"y":399672.301767158,"x":160.0,"yy":3999273112.6224637,"xy":1598689.207068632,"xx":640.0},"control":{"n":40,"y":402018.57192828984,"x":161.0,"yy":4048795814.139714,"xy":1619796.5104075023,"xx":649.0}},"plain":{"treatment":{"n":40,"y":399680.0,"x":160.0,"yy":4000510240.0,"xy":1598720.0,"xx":640.0},"control":{"n":40,"y":402011.5,"x":161.0,"yy":4049433270.25,"xy":1619703.5,"xx":649.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"csat":{"sums":{"treatment":{"n":40,"y":120.0,"x":40.0,"yy":440.0,"xy":120.0,"xx":40.0},"control":{"n":40,"y":120.0,"x":40.0,"yy":440.0,"xy":120.0,"xx":40.0}},"adjusted":{"treatment":{"n":40,"y":120.0,"x":40.0,"yy":427.6097954908023,"xy":120.0,"xx":40.0},"control":{"n":40,"y":120.0,"x":40.0,"yy":427.6097954908024,"xy":120.0,"xx":40.0}},"plain":{"treatment":{"n":40,"y":120.0,"x":40.0,"yy":440.0,"xy":120.0,"xx":40.0},"control":{"n":40,"y":120.0,"x":40.0,"yy":440.0,"xy":120.0,"xx":40.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"dollars":{"sums":{"treatment":{"n":40,"y":1.0128400000000002,"x":40.0,"yy":0.026527363280000008,"xy":1.0128400000000002,"xx":40.0},"control":{"n":40,"y":1.0178490000000002,"x":40.0,"yy":0.026753174009000003,"xy":1.0178490000000002,"xx":40.0}},"adjusted":{"treatment":{"n":40,"y":1.0128399999999997,"x":40.0,"yy":0.026395559980852162,"xy":1.0128399999999997,"xx":40.0},"control":{"n":40,"y":1.0178489999999998,"x":40.0,"yy":0.026620967772666055,"xy":1.0178489999999998,"xx":40.0}},"plain":{"treatment":{"n":40,"y":1.0128400000000002,"x":40.0,"yy":0.026527363280000008,"xy":1.0128400000000002,"xx":40.0},"control":{"n":40,"y":1.0178490000000002,"x":40.0,"yy":0.026753174009000003,"xy":1.0178490000000002,"xx":40.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"failed_turns":{"sums":{"treatment":{"n":40,"y":4.0,"x":160.0,"yy":4.0,"xy":16.0,"xx":640.0},"control":{"n":40,"y":4.0,"x":161.0,"yy":4.0,"xy":16.0,"xx":649.0}},"adjusted":{"treatment":{"n":40,"y":3.998844109182877,"x":160.0,"yy":3.4433521311361788,"xy":15.995376436731508,"xx":640.0},"control":{"n":40,"y":4.0010618510945815,"x":161.0,"yy":3.443856606289255,"xy":16.013965526652,"xx":649.0}},"plain":{"treatment":{"n":40,"y":4.0,"x":160.0,"yy":4.0,"xy":16.0,"xx":640.0},"control":{"n":40,"y":4.0,"x":161.0,"yy":4.0,"xy":16.0,"xx":649.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}},"retrieval_misses":{"sums":{"treatment":{"n":40,"y":5.0,"x":40.0,"yy":5.0,"xy":5.0,"xx":40.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":40,"y":5.0,"x":40.0,"yy":5.0,"xy":5.0,"xx":40.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":40,"y":5.0,"x":40.0,"yy":5.0,"xy":5.0,"xx":40.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}}},"sessions":{"failed":["treatment-13","treatment-23","treatment-3"],"blind":["treatment-1","treatment-13","treatment-17"],"repeating":["treatment-7"]},"worst":{"blind_windows":[{"session":"treatment-1","user":"user-1","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-13","user":"user-13","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-17","user":"user-17","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-21","user":"user-21","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-25","user":"user-25","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"}],"cost":[{"session":"treatment-39","user":"user-39","value":2673.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-38","user":"user-38","value":2664.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-37","user":"user-37","value":2655.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-36","user":"user-36","value":2646.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-35","user":"user-35","value":2637.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"}],"csat":[{"session":"treatment-35","user":"user-35","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-0","user":"user-0","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-20","user":"user-20","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-25","user":"user-25","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-10","user":"user-10","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"}],"dollars":[{"session":"treatment-38","user":"user-38","value":0.031974,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-36","user":"user-36","value":0.031758,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-34","user":"user-34","value":0.031542,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-32","user":"user-32","value":0.031326,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-30","user":"user-30","value":0.031110000000000002,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"}],"failed_turns":[{"session":"treatment-13","user":"user-13","value":0.25,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-23","user":"user-23","value":0.25,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-3","user":"user-3","value":0.25,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-33","user":"user-33","value":0.25,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"}],"repeated_calls":[{"session":"treatment-7","user":"user-7","value":0.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"}],"retrieval_misses":[{"session":"treatment-0","user":"user-0","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-16","user":"user-16","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-24","user":"user-24","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-32","user":"user-32","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-8","user":"user-8","value":1.0,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"}]},"splits":{"model":{"model-0":{"treatment":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73520,"first_retrievals":20,"identifiers_lost":40,"input_tokens":333680,"measured_compactions":20,"model_calls":240,"nanodollars":598440000,"outcomes":20,"output_tokens":16000,"retrieval_misses":5,"retrievals":20,"successes":16,"tool_calls":160,"turns":80,"window_switches":20},"control":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73520,"identifiers_lost":40,"input_tokens":333680,"measured_compactions":20,"model_calls":240,"nanodollars":598440000,"outcomes":20,"output_tokens":16000,"successes":16,"tool_calls":160,"turns":80}},"model-1":{"treatment":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73600,"failed_turns":4,"first_retrievals":10,"identifiers_lost":40,"input_tokens":334400,"measured_compactions":20,"model_calls":240,"nanodollars":414400000,"outcomes":20,"output_tokens":16000,"overflows":4,"repeated_calls":4,"retrievals":20,"successes":16,"tool_calls":160,"turns":80,"window_switches":20},"control":{"cache_write_tokens":7290,"cached_tokens":243000,"compactions":20,"duration_ms":74501,"failed_turns":4,"identifiers_lost":40,"input_tokens":338409,"measured_compactions":20,"model_calls":243,"nanodollars":419409000,"outcomes":20,"output_tokens":16200,"overflows":4,"repeated_calls":4,"successes":16,"tool_calls":162,"turns":81}}},"version":{"2.4.0":{"treatment":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"failed_turns":4,"first_retrievals":30,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"retrieval_misses":5,"retrievals":40,"successes":32,"tool_calls":320,"turns":160,"window_switches":40},"control":{"cache_write_tokens":14490,"cached_tokens":483000,"compactions":40,"duration_ms":148021,"failed_turns":4,"identifiers_lost":80,"input_tokens":672089,"measured_compactions":40,"model_calls":483,"nanodollars":1017849000,"outcomes":40,"output_tokens":32200,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":322,"turns":161}}},"agent":{"gardener":{"treatment":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"failed_turns":4,"first_retrievals":30,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"retrieval_misses":5,"retrievals":40,"successes":32,"tool_calls":320,"turns":160,"window_switches":40},"control":{"cache_write_tokens":14490,"cached_tokens":483000,"compactions":40,"duration_ms":148021,"failed_turns":4,"identifiers_lost":80,"input_tokens":672089,"measured_compactions":40,"model_calls":483,"nanodollars":1017849000,"outcomes":40,"output_tokens":32200,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":322,"turns":161}}}},"silent":{"model":{"model-0":{"treatment":{"sessions":20,"hit":0},"control":{"sessions":20,"hit":0}},"model-1":{"treatment":{"sessions":20,"hit":0},"control":{"sessions":20,"hit":0}}},"version":{"2.4.0":{"treatment":{"sessions":40,"hit":0},"control":{"sessions":40,"hit":0}}}},"split_scores":{"model":{"model-0":{"treatment":{"csat":{"count":20,"total":60.0}},"control":{"csat":{"count":20,"total":60.0}}},"model-1":{"treatment":{"csat":{"count":20,"total":60.0}},"control":{"csat":{"count":20,"total":60.0}}}},"version":{"2.4.0":{"treatment":{"csat":{"count":40,"total":120.0}},"control":{"csat":{"count":40,"total":120.0}}}},"agent":{"gardener":{"treatment":{"csat":{"count":40,"total":120.0}},"control":{"csat":{"count":40,"total":120.0}}}}},"feedback_version":2,"excluded":{},"replayed":0,"opt_outs":{"treated_users":40,"opted_out":0},"unfinished":null,"suspect_slice":null,"sampled":null}}
12	0	{"at":"2026-12-31T06:04:11.872650631Z","age":{"secs":0,"nanos":50030618},"took":{"secs":0,"nanos":7559537},"took_before":{"secs":0,"nanos":11450815},"is_final":false,"evidence":{"arms":{"treatment":{"units":0,"counters":{},"scores":{}},"control":{"units":0,"counters":{},"scores":{}}},"metrics":{"task_success":{"sums":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"adjusted":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"plain":{"treatment":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0},"control":{"n":0,"y":0.0,"x":0.0,"yy":0.0,"xy":0.0,"xx":0.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}}},"sessions":{"failed":[],"blind":[],"repeating":[]},"worst":{},"splits":{},"silent":{},"split_scores":{},"feedback_version":2,"excluded":{},"replayed":0,"opt_outs":{"treated_users":0,"opted_out":0},"unfinished":null,"suspect_slice":null,"sampled":null}}
14	0	{"at":"2026-12-31T06:04:11.809106918Z","age":{"secs":0,"nanos":325412043},"took":{"secs":0,"nanos":44315171},"took_before":{"secs":0,"nanos":24956645},"is_final":false,"evidence":{"arms":{"treatment":{"units":40,"counters":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"failed_turns":120,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":320,"turns":160},"scores":{"csat":{"count":40,"total":120.0}}},"control":{"units":40,"counters":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":320,"turns":160},"scores":{"csat":{"count":40,"total":120.0}}}},"metrics":{"failed_turns":{"sums":{"treatment":{"n":40,"y":120.0,"x":160.0,"yy":360.0,"xy":480.0,"xx":640.0},"control":{"n":40,"y":0.0,"x":160.0,"yy":0.0,"xy":0.0,"xx":640.0}},"adjusted":{"treatment":{"n":40,"y":120.0,"x":160.0,"yy":360.0,"xy":480.0,"xx":640.0},"control":{"n":40,"y":0.0,"x":160.0,"yy":0.0,"xy":0.0,"xx":640.0}},"plain":{"treatment":{"n":40,"y":120.0,"x":160.0,"yy":360.0,"xy":480.0,"xx":640.0},"control":{"n":40,"y":0.0,"x":160.0,"yy":0.0,"xy":0.0,"xx":640.0}},"scaled_down":[],"outliers":{"treatment":null,"control":null}}},"sessions":{"failed":["treatment-0","treatment-1","treatment-10"],"blind":[],"repeating":["treatment-7"]},"worst":{"failed_turns":[{"session":"treatment-0","user":"user-0","value":0.75,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-1","user":"user-1","value":0.75,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-10","user":"user-10","value":0.75,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"},{"session":"treatment-11","user":"user-11","value":0.75,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"},{"session":"treatment-12","user":"user-12","value":0.75,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-0"}],"repeated_calls":[{"session":"treatment-7","user":"user-7","value":0.5,"agent":"gardener","agent_id":"agent-1","version":"2.4.0","model":"model-1"}]},"splits":{"model":{"model-0":{"treatment":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73520,"failed_turns":60,"identifiers_lost":40,"input_tokens":333680,"measured_compactions":20,"model_calls":240,"nanodollars":598440000,"outcomes":20,"output_tokens":16000,"successes":16,"tool_calls":160,"turns":80},"control":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73520,"identifiers_lost":40,"input_tokens":333680,"measured_compactions":20,"model_calls":240,"nanodollars":598440000,"outcomes":20,"output_tokens":16000,"successes":16,"tool_calls":160,"turns":80}},"model-1":{"treatment":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73600,"failed_turns":60,"identifiers_lost":40,"input_tokens":334400,"measured_compactions":20,"model_calls":240,"nanodollars":414400000,"outcomes":20,"output_tokens":16000,"overflows":4,"repeated_calls":4,"successes":16,"tool_calls":160,"turns":80},"control":{"cache_write_tokens":7200,"cached_tokens":240000,"compactions":20,"duration_ms":73600,"identifiers_lost":40,"input_tokens":334400,"measured_compactions":20,"model_calls":240,"nanodollars":414400000,"outcomes":20,"output_tokens":16000,"overflows":4,"repeated_calls":4,"successes":16,"tool_calls":160,"turns":80}}},"version":{"2.4.0":{"treatment":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"failed_turns":120,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":320,"turns":160},"control":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":320,"turns":160}}},"agent":{"gardener":{"treatment":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"failed_turns":120,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":320,"turns":160},"control":{"cache_write_tokens":14400,"cached_tokens":480000,"compactions":40,"duration_ms":147120,"identifiers_lost":80,"input_tokens":668080,"measured_compactions":40,"model_calls":480,"nanodollars":1012840000,"outcomes":40,"output_tokens":32000,"overflows":4,"repeated_calls":4,"successes":32,"tool_calls":320,"turns":160}}}},"silent":{"model":{"model-0":{"treatment":{"sessions":20,"hit":0},"control":{"sessions":20,"hit":0}},"model-1":{"treatment":{"sessions":20,"hit":0},"control":{"sessions":20,"hit":0}}},"version":{"2.4.0":{"treatment":{"sessions":40,"hit":0},"control":{"sessions":40,"hit":0}}}},"split_scores":{"model":{"model-0":{"treatment":{"csat":{"count":20,"total":60.0}},"control":{"csat":{"count":20,"total":60.0}}},"model-1":{"treatment":{"csat":{"count":20,"total":60.0}},"control":{"csat":{"count":20,"total":60.0}}}},"version":{"2.4.0":{"treatment":{"csat":{"count":40,"total":120.0}},"control":{"csat":{"count":40,"total":120.0}}}},"agent":{"gardener":{"treatment":{"csat":{"count":40,"total":120.0}},"control":{"csat":{"count":40,"total":120.0}}}}},"feedback_version":2,"excluded":{},"replayed":0,"opt_outs":{"treated_users":40,"opted_out":0},"unfinished":null,"suspect_slice":{"slice":{"model":"model-0"},"sign":"failed_turns","hits":{"treatment":{"sessions":20,"hit":20},"control":{"sessions":20,"hit":0}},"culprit":null},"sampled":null}}
\.
COPY public.definitions (revision, json) FROM stdin;
1	{"cohorts":{},"flags":{"auto_recall":{"description":"Search earlier windows for each new request, and add the best hits to it","default":false,"user_override":true},"carry_over":{"description":"What a fresh window starts with: task or none","default":"task","user_override":true},"compact_at_percent":{"description":"Compact when the prompt fills this share of the window","default":90,"user_override":true},"compact_at_tokens":{"description":"Compact at this many tokens, if that comes first; 0 leaves it unset","default":0,"user_override":true},"gateway_summaries":{"description":"Through the gateway, compact by summary_mode","default":false,"user_override":true},"guidance_message":{"description":"Explains fresh windows to the model; empty for the built-in wording","default":""},"handoff_prompt":{"description":"Introduces a summary in the next window; empty for the built-in wording","default":""},"reminder_message_template":{"description":"Warns the model that its window is nearly full; empty for the built-in wording","default":""},"reminder_threshold_tokens":{"description":"Tell the model to write notes when this much room is left","default":6144,"user_override":true},"summary_mode":{"description":"How to compact while token_budget is off: summary, provider, incremental or masking","default":"summary","user_override":true},"summary_prompt":{"description":"Asks the model for a summary; empty for the built-in wording","default":""},"token_budget":{"description":"Open a fresh window instead of summarising","default":false,"user_override":true},"use_history_notes_history":{"description":"Let the model search earlier windows and keep notes","aliases":["use_history_notes_extension"],"default":false,"user_override":true,"requires":["token_budget"]}},"rollouts":{"fresh-windows":{"set":{"token_budget":true,"use_history_notes_history":true},"unit":"session","stages":[{"percent":1,"bake":"1d"},{"percent":10,"bake":"1d"},{"percent":50,"bake":"2d"},{"percent":95,"bake":"7d","holdback":true},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.01},{"metric":"failed_compactions","margin":0.05},{"metric":"cost","relative_margin":0.15},{"metric":"repeated_calls","margin":0.02},{"metric":"retrieval_misses","ceiling":0.5},{"metric":"cancelled_turns","margin":0.03}]}}}
7	{"cohorts":{"gardeners":{"match":[{"attribute":"team","in":["garden","orchard"]},{"attribute":"region","not_in":["north"]}]},"listed":{"users":["listed-0000","listed-0001","listed-0002","listed-0003","listed-0004","listed-0005","listed-0006","listed-0007","listed-0008","listed-0009","listed-0010","listed-0011","listed-0012","listed-0013","listed-0014","listed-0015","listed-0016","listed-0017","listed-0018","listed-0019","listed-0020","listed-0021","listed-0022","listed-0023","listed-0024","listed-0025","listed-0026","listed-0027","listed-0028","listed-0029","listed-0030","listed-0031","listed-0032","listed-0033","listed-0034","listed-0035","listed-0036","listed-0037","listed-0038","listed-0039","listed-0040","listed-0041","listed-0042","listed-0043","listed-0044","listed-0045","listed-0046","listed-0047","listed-0048","listed-0049","listed-0050","listed-0051","listed-0052","listed-0053","listed-0054","listed-0055","listed-0056","listed-0057","listed-0058","listed-0059","listed-0060","listed-0061","listed-0062","listed-0063","listed-0064","listed-0065","listed-0066","listed-0067","listed-0068","listed-0069","listed-0070","listed-0071","listed-0072","listed-0073","listed-0074","listed-0075","listed-0076","listed-0077","listed-0078","listed-0079","listed-0080","listed-0081","listed-0082","listed-0083","listed-0084","listed-0085","listed-0086","listed-0087","listed-0088","listed-0089","listed-0090","listed-0091","listed-0092","listed-0093","listed-0094","listed-0095","listed-0096","listed-0097","listed-0098","listed-0099","listed-0100","listed-0101","listed-0102","listed-0103","listed-0104","listed-0105","listed-0106","listed-0107","listed-0108","listed-0109","listed-0110","listed-0111","listed-0112","listed-0113","listed-0114","listed-0115","listed-0116","listed-0117","listed-0118","listed-0119","listed-0120","listed-0121","listed-0122","listed-0123","listed-0124","listed-0125","listed-0126","listed-0127","listed-0128","listed-0129","listed-0130","listed-0131","listed-0132","listed-0133","listed-0134","listed-0135","listed-0136","listed-0137","listed-0138","listed-0139","listed-0140","listed-0141","listed-0142","listed-0143","listed-0144","listed-0145","listed-0146","listed-0147","listed-0148","listed-0149","listed-0150","listed-0151","listed-0152","listed-0153","listed-0154","listed-0155","listed-0156","listed-0157","listed-0158","listed-0159","listed-0160","listed-0161","listed-0162","listed-0163","listed-0164","listed-0165","listed-0166","listed-0167","listed-0168","listed-0169","listed-0170","listed-0171","listed-0172","listed-0173","listed-0174","listed-0175","listed-0176","listed-0177","listed-0178","listed-0179","listed-0180","listed-0181","listed-0182","listed-0183","listed-0184","listed-0185","listed-0186","listed-0187","listed-0188","listed-0189","listed-0190","listed-0191","listed-0192","listed-0193","listed-0194","listed-0195","listed-0196","listed-0197","listed-0198","listed-0199","listed-0200","listed-0201","listed-0202","listed-0203","listed-0204","listed-0205","listed-0206","listed-0207","listed-0208","listed-0209","listed-0210","listed-0211","listed-0212","listed-0213","listed-0214","listed-0215","listed-0216","listed-0217","listed-0218","listed-0219","listed-0220","listed-0221","listed-0222","listed-0223","listed-0224","listed-0225","listed-0226","listed-0227","listed-0228","listed-0229","listed-0230","listed-0231","listed-0232","listed-0233","listed-0234","listed-0235","listed-0236","listed-0237","listed-0238","listed-0239","listed-0240","listed-0241","listed-0242","listed-0243","listed-0244","listed-0245","listed-0246","listed-0247","listed-0248","listed-0249","listed-0250","listed-0251","listed-0252","listed-0253","listed-0254","listed-0255","listed-0256","listed-0257","listed-0258","listed-0259","listed-0260","listed-0261","listed-0262","listed-0263","listed-0264","listed-0265","listed-0266","listed-0267","listed-0268","listed-0269","listed-0270","listed-0271","listed-0272","listed-0273","listed-0274","listed-0275","listed-0276","listed-0277","listed-0278","listed-0279","listed-0280","listed-0281","listed-0282","listed-0283","listed-0284","listed-0285","listed-0286","listed-0287","listed-0288","listed-0289","listed-0290","listed-0291","listed-0292","listed-0293","listed-0294","listed-0295","listed-0296","listed-0297","listed-0298","listed-0299","listed-0300","listed-0301","listed-0302","listed-0303","listed-0304","listed-0305","listed-0306","listed-0307","listed-0308","listed-0309","listed-0310","listed-0311","listed-0312","listed-0313","listed-0314","listed-0315","listed-0316","listed-0317","listed-0318","listed-0319","listed-0320","listed-0321","listed-0322","listed-0323","listed-0324","listed-0325","listed-0326","listed-0327","listed-0328","listed-0329","listed-0330","listed-0331","listed-0332","listed-0333","listed-0334","listed-0335","listed-0336","listed-0337","listed-0338","listed-0339","listed-0340","listed-0341","listed-0342","listed-0343","listed-0344","listed-0345","listed-0346","listed-0347","listed-0348","listed-0349","listed-0350","listed-0351","listed-0352","listed-0353","listed-0354","listed-0355","listed-0356","listed-0357","listed-0358","listed-0359","listed-0360","listed-0361","listed-0362","listed-0363","listed-0364","listed-0365","listed-0366","listed-0367","listed-0368","listed-0369","listed-0370","listed-0371","listed-0372","listed-0373","listed-0374","listed-0375","listed-0376","listed-0377","listed-0378","listed-0379","listed-0380","listed-0381","listed-0382","listed-0383","listed-0384","listed-0385","listed-0386","listed-0387","listed-0388","listed-0389","listed-0390","listed-0391","listed-0392","listed-0393","listed-0394","listed-0395","listed-0396","listed-0397","listed-0398","listed-0399","listed-0400","listed-0401","listed-0402","listed-0403","listed-0404","listed-0405","listed-0406","listed-0407","listed-0408","listed-0409","listed-0410","listed-0411","listed-0412","listed-0413","listed-0414","listed-0415","listed-0416","listed-0417","listed-0418","listed-0419","listed-0420","listed-0421","listed-0422","listed-0423","listed-0424","listed-0425","listed-0426","listed-0427","listed-0428","listed-0429","listed-0430","listed-0431","listed-0432","listed-0433","listed-0434","listed-0435","listed-0436","listed-0437","listed-0438","listed-0439","listed-0440","listed-0441","listed-0442","listed-0443","listed-0444","listed-0445","listed-0446","listed-0447","listed-0448","listed-0449","listed-0450","listed-0451","listed-0452","listed-0453","listed-0454","listed-0455","listed-0456","listed-0457","listed-0458","listed-0459","listed-0460","listed-0461","listed-0462","listed-0463","listed-0464","listed-0465","listed-0466","listed-0467","listed-0468","listed-0469","listed-0470","listed-0471","listed-0472","listed-0473","listed-0474","listed-0475","listed-0476","listed-0477","listed-0478","listed-0479","listed-0480","listed-0481","listed-0482","listed-0483","listed-0484","listed-0485","listed-0486","listed-0487","listed-0488","listed-0489","listed-0490","listed-0491","listed-0492","listed-0493","listed-0494","listed-0495","listed-0496","listed-0497","listed-0498","listed-0499","listed-0500","listed-0501","listed-0502","listed-0503","listed-0504","listed-0505","listed-0506","listed-0507","listed-0508","listed-0509","listed-0510","listed-0511","listed-0512","listed-0513","listed-0514","listed-0515","listed-0516","listed-0517","listed-0518","listed-0519","listed-0520","listed-0521","listed-0522","listed-0523","listed-0524","listed-0525","listed-0526","listed-0527","listed-0528","listed-0529","listed-0530","listed-0531","listed-0532","listed-0533","listed-0534","listed-0535","listed-0536","listed-0537","listed-0538","listed-0539","listed-0540","listed-0541","listed-0542","listed-0543","listed-0544","listed-0545","listed-0546","listed-0547","listed-0548","listed-0549","listed-0550","listed-0551","listed-0552","listed-0553","listed-0554","listed-0555","listed-0556","listed-0557","listed-0558","listed-0559","listed-0560","listed-0561","listed-0562","listed-0563","listed-0564","listed-0565","listed-0566","listed-0567","listed-0568","listed-0569","listed-0570","listed-0571","listed-0572","listed-0573","listed-0574","listed-0575","listed-0576","listed-0577","listed-0578","listed-0579","listed-0580","listed-0581","listed-0582","listed-0583","listed-0584","listed-0585","listed-0586","listed-0587","listed-0588","listed-0589","listed-0590","listed-0591","listed-0592","listed-0593","listed-0594","listed-0595","listed-0596","listed-0597","listed-0598","listed-0599","listed-0600","listed-0601","listed-0602","listed-0603","listed-0604","listed-0605","listed-0606","listed-0607","listed-0608","listed-0609","listed-0610","listed-0611","listed-0612","listed-0613","listed-0614","listed-0615","listed-0616","listed-0617","listed-0618","listed-0619","listed-0620","listed-0621","listed-0622","listed-0623","listed-0624","listed-0625","listed-0626","listed-0627","listed-0628","listed-0629","listed-0630","listed-0631","listed-0632","listed-0633","listed-0634","listed-0635","listed-0636","listed-0637","listed-0638","listed-0639","listed-0640","listed-0641","listed-0642","listed-0643","listed-0644","listed-0645","listed-0646","listed-0647","listed-0648","listed-0649","listed-0650","listed-0651","listed-0652","listed-0653","listed-0654","listed-0655","listed-0656","listed-0657","listed-0658","listed-0659","listed-0660","listed-0661","listed-0662","listed-0663","listed-0664","listed-0665","listed-0666","listed-0667","listed-0668","listed-0669","listed-0670","listed-0671","listed-0672","listed-0673","listed-0674","listed-0675","listed-0676","listed-0677","listed-0678","listed-0679","listed-0680","listed-0681","listed-0682","listed-0683","listed-0684","listed-0685","listed-0686","listed-0687","listed-0688","listed-0689","listed-0690","listed-0691","listed-0692","listed-0693","listed-0694","listed-0695","listed-0696","listed-0697","listed-0698","listed-0699","listed-0700","listed-0701","listed-0702","listed-0703","listed-0704","listed-0705","listed-0706","listed-0707","listed-0708","listed-0709","listed-0710","listed-0711","listed-0712","listed-0713","listed-0714","listed-0715","listed-0716","listed-0717","listed-0718","listed-0719","listed-0720","listed-0721","listed-0722","listed-0723","listed-0724","listed-0725","listed-0726","listed-0727","listed-0728","listed-0729","listed-0730","listed-0731","listed-0732","listed-0733","listed-0734","listed-0735","listed-0736","listed-0737","listed-0738","listed-0739","listed-0740","listed-0741","listed-0742","listed-0743","listed-0744","listed-0745","listed-0746","listed-0747","listed-0748","listed-0749","listed-0750","listed-0751","listed-0752","listed-0753","listed-0754","listed-0755","listed-0756","listed-0757","listed-0758","listed-0759","listed-0760","listed-0761","listed-0762","listed-0763","listed-0764","listed-0765","listed-0766","listed-0767","listed-0768","listed-0769","listed-0770","listed-0771","listed-0772","listed-0773","listed-0774","listed-0775","listed-0776","listed-0777","listed-0778","listed-0779","listed-0780","listed-0781","listed-0782","listed-0783","listed-0784","listed-0785","listed-0786","listed-0787","listed-0788","listed-0789","listed-0790","listed-0791","listed-0792","listed-0793","listed-0794","listed-0795","listed-0796","listed-0797","listed-0798","listed-0799","listed-0800","listed-0801","listed-0802","listed-0803","listed-0804","listed-0805","listed-0806","listed-0807","listed-0808","listed-0809","listed-0810","listed-0811","listed-0812","listed-0813","listed-0814","listed-0815","listed-0816","listed-0817","listed-0818","listed-0819","listed-0820","listed-0821","listed-0822","listed-0823","listed-0824","listed-0825","listed-0826","listed-0827","listed-0828","listed-0829","listed-0830","listed-0831","listed-0832","listed-0833","listed-0834","listed-0835","listed-0836","listed-0837","listed-0838","listed-0839","listed-0840","listed-0841","listed-0842","listed-0843","listed-0844","listed-0845","listed-0846","listed-0847","listed-0848","listed-0849","listed-0850","listed-0851","listed-0852","listed-0853","listed-0854","listed-0855","listed-0856","listed-0857","listed-0858","listed-0859","listed-0860","listed-0861","listed-0862","listed-0863","listed-0864","listed-0865","listed-0866","listed-0867","listed-0868","listed-0869","listed-0870","listed-0871","listed-0872","listed-0873","listed-0874","listed-0875","listed-0876","listed-0877","listed-0878","listed-0879","listed-0880","listed-0881","listed-0882","listed-0883","listed-0884","listed-0885","listed-0886","listed-0887","listed-0888","listed-0889","listed-0890","listed-0891","listed-0892","listed-0893","listed-0894","listed-0895","listed-0896","listed-0897","listed-0898","listed-0899","listed-0900","listed-0901","listed-0902","listed-0903","listed-0904","listed-0905","listed-0906","listed-0907","listed-0908","listed-0909","listed-0910","listed-0911","listed-0912","listed-0913","listed-0914","listed-0915","listed-0916","listed-0917","listed-0918","listed-0919","listed-0920","listed-0921","listed-0922","listed-0923","listed-0924","listed-0925","listed-0926","listed-0927","listed-0928","listed-0929","listed-0930","listed-0931","listed-0932","listed-0933","listed-0934","listed-0935","listed-0936","listed-0937","listed-0938","listed-0939","listed-0940","listed-0941","listed-0942","listed-0943","listed-0944","listed-0945","listed-0946","listed-0947","listed-0948","listed-0949","listed-0950","listed-0951","listed-0952","listed-0953","listed-0954","listed-0955","listed-0956","listed-0957","listed-0958","listed-0959","listed-0960","listed-0961","listed-0962","listed-0963","listed-0964","listed-0965","listed-0966","listed-0967","listed-0968","listed-0969","listed-0970","listed-0971","listed-0972","listed-0973","listed-0974","listed-0975","listed-0976","listed-0977","listed-0978","listed-0979","listed-0980","listed-0981","listed-0982","listed-0983","listed-0984","listed-0985","listed-0986","listed-0987","listed-0988","listed-0989","listed-0990","listed-0991","listed-0992","listed-0993","listed-0994","listed-0995","listed-0996","listed-0997","listed-0998","listed-0999","listed-1000"]},"staff":{"users":["u-staff-1","u-staff-2"],"match":[{"attribute":"email","ends_with":"@example.com"}]}},"flags":{"auto_recall":{"description":"Search earlier windows for each new request, and add the best hits to it","default":false,"user_override":true},"carry_over":{"description":"What a fresh window starts with: task or none","default":"task","user_override":true},"compact_at_percent":{"description":"Compact when the prompt fills this share of the window","default":90,"user_override":true},"compact_at_tokens":{"default":0,"user_override":true,"rules":[{"cohort":"staff","value":5000}]},"gateway_summaries":{"description":"Through the gateway, compact by summary_mode","default":false,"user_override":true},"greeting":{"default":"hello","rules":[{"match":[{"attribute":"version","version_at_least":"2.4.0"},{"attribute":"version","version_below":"3"}],"percent":87.5,"value":"grüß dich"}]},"guidance_message":{"description":"Explains fresh windows to the model; empty for the built-in wording","default":""},"handoff_prompt":{"description":"Introduces a summary in the next window; empty for the built-in wording","default":""},"plan_review":{"default":true,"requires":["planner"]},"planner":{"aliases":["old_planner"],"default":true},"quiet_tools":{"default":false},"reminder_message_template":{"description":"Warns the model that its window is nearly full; empty for the built-in wording","default":""},"reminder_threshold_tokens":{"description":"Tell the model to write notes when this much room is left","default":6144,"user_override":true},"short_replies":{"default":false},"summary_mode":{"description":"How to compact while token_budget is off","default":"summary","user_override":true,"rules":[{"cohort":"listed","value":"incremental"}]},"summary_prompt":{"description":"Asks the model for a summary; empty for the built-in wording","default":""},"temperature":{"default":0.5,"rules":[{"match":[{"attribute":"seats","at_least":10.0},{"attribute":"seats","below":20.0}],"value":0.25},{"match":[{"attribute":"team","starts_with":"orch"}],"value":0.75}]},"tidy_diffs":{"default":false},"token_budget":{"description":"Open a fresh window instead of summarising","default":false,"user_override":true},"use_history_notes_history":{"description":"Let the model search earlier windows and keep notes","aliases":["use_history_notes_extension"],"default":false,"user_override":true,"requires":["token_budget"]}},"metrics":{"csat":{"description":"The rating after a chat","better":"higher","range":[1.0,5.0]}},"prices":{"model-0":{"input":3.0,"cached":0.3,"cache_write":3.75,"output":15.0},"model-1":{"input":1.0,"cached":1.0,"cache_write":1.0,"output":5.0}},"rollouts":{"fresh-windows":{"set":{"token_budget":true,"use_history_notes_history":true},"unit":"session","stages":[{"cohort":"staff","bake":"1d"},{"percent":50,"bake":"30d","approve":true},{"percent":95,"bake":"7d","holdback":true},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.1},{"metric":"cost","relative_margin":0.5},{"metric":"retrieval_misses","ceiling":0.9},{"metric":"csat","margin":0.5}],"goal":{"metric":"dollars","relative_gain":0.05},"wait":"2h"},"quiet-tools":{"set":{"quiet_tools":true},"unit":"user","stages":[{"percent":10,"bake":"1d"},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.01}]},"short-replies":{"set":{"short_replies":true},"unit":"session","stages":[{"percent":50,"bake":"1d"},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.01}]},"tidy-diffs":{"set":{"tidy_diffs":true},"unit":"user","audience":"gardeners","stages":[{"percent":50,"bake":"1d"},{"percent":100}],"guardrails":[{"metric":"task_success","margin":0.05}]}}}
8	{"cohorts":{},"flags":{"auto_recall":{"description":"Search earlier windows for each new request, and add the best hits to it","default":false,"user_override":true},"carry_over":{"description":"What a fresh window starts with: task or none","default":"task","user_override":true},"compact_at_percent":{"description":"Compact when the prompt fills this share of the window","default":90,"user_override":true},"compact_at_tokens":{"description":"Compact at this many tokens, if that comes first; 0 leaves it unset","default":0,"user_override":true},"draft":{"default":1},"gateway_summaries":{"description":"Through the gateway, compact by summary_mode","default":false,"user_override":true},"guidance_message":{"description":"Explains fresh windows to the model; empty for the built-in wording","default":""},"handoff_prompt":{"description":"Introduces a summary in the next window; empty for the built-in wording","default":""},"reminder_message_template":{"description":"Warns the model that its window is nearly full; empty for the built-in wording","default":""},"reminder_threshold_tokens":{"description":"Tell the model to write notes when this much room is left","default":6144,"user_override":true},"summary_mode":{"description":"How to compact while token_budget is off: summary, provider, incremental or masking","default":"summary","user_override":true},"summary_prompt":{"description":"Asks the model for a summary; empty for the built-in wording","default":""},"token_budget":{"description":"Open a fresh window instead of summarising","default":false,"user_override":true},"use_history_notes_history":{"description":"Let the model search earlier windows and keep notes","aliases":["use_history_notes_extension"],"default":false,"user_override":true,"requires":["token_budget"]}},"rollouts":{}}
9	{"cohorts":{"gardeners":{"match":[{"attribute":"team","in":["garden","orchard"]},{"attribute":"region","not_in":["north"]}]},"listed":{"users":["listed-0000","listed-0001","listed-0002","listed-0003","listed-0004","listed-0005","listed-0006","listed-0007","listed-0008","listed-0009","listed-0010","listed-0011","listed-0012","listed-0013","listed-0014","listed-0015","listed-0016","listed-0017","listed-0018","listed-0019","listed-0020","listed-0021","listed-0022","listed-0023","listed-0024","listed-0025","listed-0026","listed-0027","listed-0028","listed-0029","listed-0030","listed-0031","listed-0032","listed-0033","listed-0034","listed-0035","listed-0036","listed-0037","listed-0038","listed-0039","listed-0040","listed-0041","listed-0042","listed-0043","listed-0044","listed-0045","listed-0046","listed-0047","listed-0048","listed-0049","listed-0050","listed-0051","listed-0052","listed-0053","listed-0054","listed-0055","listed-0056","listed-0057","listed-0058","listed-0059","listed-0060","listed-0061","listed-0062","listed-0063","listed-0064","listed-0065","listed-0066","listed-0067","listed-0068","listed-0069","listed-0070","listed-0071","listed-0072","listed-0073","listed-0074","listed-0075","listed-0076","listed-0077","listed-0078","listed-0079","listed-0080","listed-0081","listed-0082","listed-0083","listed-0084","listed-0085","listed-0086","listed-0087","listed-0088","listed-0089","listed-0090","listed-0091","listed-0092","listed-0093","listed-0094","listed-0095","listed-0096","listed-0097","listed-0098","listed-0099","listed-0100","listed-0101","listed-0102","listed-0103","listed-0104","listed-0105","listed-0106","listed-0107","listed-0108","listed-0109","listed-0110","listed-0111","listed-0112","listed-0113","listed-0114","listed-0115","listed-0116","listed-0117","listed-0118","listed-0119","listed-0120","listed-0121","listed-0122","listed-0123","listed-0124","listed-0125","listed-0126","listed-0127","listed-0128","listed-0129","listed-0130","listed-0131","listed-0132","listed-0133","listed-0134","listed-0135","listed-0136","listed-0137","listed-0138","listed-0139","listed-0140","listed-0141","listed-0142","listed-0143","listed-0144","listed-0145","listed-0146","listed-0147","listed-0148","listed-0149","listed-0150","listed-0151","listed-0152","listed-0153","listed-0154","listed-0155","listed-0156","listed-0157","listed-0158","listed-0159","listed-0160","listed-0161","listed-0162","listed-0163","listed-0164","listed-0165","listed-0166","listed-0167","listed-0168","listed-0169","listed-0170","listed-0171","listed-0172","listed-0173","listed-0174","listed-0175","listed-0176","listed-0177","listed-0178","listed-0179","listed-0180","listed-0181","listed-0182","listed-0183","listed-0184","listed-0185","listed-0186","listed-0187","listed-0188","listed-0189","listed-0190","listed-0191","listed-0192","listed-0193","listed-0194","listed-0195","listed-0196","listed-0197","listed-0198","listed-0199","listed-0200","listed-0201","listed-0202","listed-0203","listed-0204","listed-0205","listed-0206","listed-0207","listed-0208","listed-0209","listed-0210","listed-0211","listed-0212","listed-0213","listed-0214","listed-0215","listed-0216","listed-0217","listed-0218","listed-0219","listed-0220","listed-0221","listed-0222","listed-0223","listed-0224","listed-0225","listed-0226","listed-0227","listed-0228","listed-0229","listed-0230","listed-0231","listed-0232","listed-0233","listed-0234","listed-0235","listed-0236","listed-0237","listed-0238","listed-0239","listed-0240","listed-0241","listed-0242","listed-0243","listed-0244","listed-0245","listed-0246","listed-0247","listed-0248","listed-0249","listed-0250","listed-0251","listed-0252","listed-0253","listed-0254","listed-0255","listed-0256","listed-0257","listed-0258","listed-0259","listed-0260","listed-0261","listed-0262","listed-0263","listed-0264","listed-0265","listed-0266","listed-0267","listed-0268","listed-0269","listed-0270","listed-0271","listed-0272","listed-0273","listed-0274","listed-0275","listed-0276","listed-0277","listed-0278","listed-0279","listed-0280","listed-0281","listed-0282","listed-0283","listed-0284","listed-0285","listed-0286","listed-0287","listed-0288","listed-0289","listed-0290","listed-0291","listed-0292","listed-0293","listed-0294","listed-0295","listed-0296","listed-0297","listed-0298","listed-0299","listed-0300","listed-0301","listed-0302","listed-0303","listed-0304","listed-0305","listed-0306","listed-0307","listed-0308","listed-0309","listed-0310","listed-0311","listed-0312","listed-0313","listed-0314","listed-0315","listed-0316","listed-0317","listed-0318","listed-0319","listed-0320","listed-0321","listed-0322","listed-0323","listed-0324","listed-0325","listed-0326","listed-0327","listed-0328","listed-0329","listed-0330","listed-0331","listed-0332","listed-0333","listed-0334","listed-0335","listed-0336","listed-0337","listed-0338","listed-0339","listed-0340","listed-0341","listed-0342","listed-0343","listed-0344","listed-0345","listed-0346","listed-0347","listed-0348","listed-0349","listed-0350","listed-0351","listed-0352","listed-0353","listed-0354","listed-0355","listed-0356","listed-0357","listed-0358","listed-0359","listed-0360","listed-0361","listed-0362","listed-0363","listed-0364","listed-0365","listed-0366","listed-0367","listed-0368","listed-0369","listed-0370","listed-0371","listed-0372","listed-0373","listed-0374","listed-0375","listed-0376","listed-0377","listed-0378","listed-0379","listed-0380","listed-0381","listed-0382","listed-0383","listed-0384","listed-0385","listed-0386","listed-0387","listed-0388","listed-0389","listed-0390","listed-0391","listed-0392","listed-0393","listed-0394","listed-0395","listed-0396","listed-0397","listed-0398","listed-0399","listed-0400","listed-0401","listed-0402","listed-0403","listed-0404","listed-0405","listed-0406","listed-0407","listed-0408","listed-0409","listed-0410","listed-0411","listed-0412","listed-0413","listed-0414","listed-0415","listed-0416","listed-0417","listed-0418","listed-0419","listed-0420","listed-0421","listed-0422","listed-0423","listed-0424","listed-0425","listed-0426","listed-0427","listed-0428","listed-0429","listed-0430","listed-0431","listed-0432","listed-0433","listed-0434","listed-0435","listed-0436","listed-0437","listed-0438","listed-0439","listed-0440","listed-0441","listed-0442","listed-0443","listed-0444","listed-0445","listed-0446","listed-0447","listed-0448","listed-0449","listed-0450","listed-0451","listed-0452","listed-0453","listed-0454","listed-0455","listed-0456","listed-0457","listed-0458","listed-0459","listed-0460","listed-0461","listed-0462","listed-0463","listed-0464","listed-0465","listed-0466","listed-0467","listed-0468","listed-0469","listed-0470","listed-0471","listed-0472","listed-0473","listed-0474","listed-0475","listed-0476","listed-0477","listed-0478","listed-0479","listed-0480","listed-0481","listed-0482","listed-0483","listed-0484","listed-0485","listed-0486","listed-0487","listed-0488","listed-0489","listed-0490","listed-0491","listed-0492","listed-0493","listed-0494","listed-0495","listed-0496","listed-0497","listed-0498","listed-0499","listed-0500","listed-0501","listed-0502","listed-0503","listed-0504","listed-0505","listed-0506","listed-0507","listed-0508","listed-0509","listed-0510","listed-0511","listed-0512","listed-0513","listed-0514","listed-0515","listed-0516","listed-0517","listed-0518","listed-0519","listed-0520","listed-0521","listed-0522","listed-0523","listed-0524","listed-0525","listed-0526","listed-0527","listed-0528","listed-0529","listed-0530","listed-0531","listed-0532","listed-0533","listed-0534","listed-0535","listed-0536","listed-0537","listed-0538","listed-0539","listed-0540","listed-0541","listed-0542","listed-0543","listed-0544","listed-0545","listed-0546","listed-0547","listed-0548","listed-0549","listed-0550","listed-0551","listed-0552","listed-0553","listed-0554","listed-0555","listed-0556","listed-0557","listed-0558","listed-0559","listed-0560","listed-0561","listed-0562","listed-0563","listed-0564","listed-0565","listed-0566","listed-0567","listed-0568","listed-0569","listed-0570","listed-0571","listed-0572","listed-0573","listed-0574","listed-0575","listed-0576","listed-0577","listed-0578","listed-0579","listed-0580","listed-0581","listed-0582","listed-0583","listed-0584","listed-0585","listed-0586","listed-0587","listed-0588","listed-0589","listed-0590","listed-0591","listed-0592","listed-0593","listed-0594","listed-0595","listed-0596","listed-0597","listed-0598","listed-0599","listed-0600","listed-0601","listed-0602","listed-0603","listed-0604","listed-0605","listed-0606","listed-0607","listed-0608","listed-0609","listed-0610","listed-0611","listed-0612","listed-0613","listed-0614","listed-0615","listed-0616","listed-0617","listed-0618","listed-0619","listed-0620","listed-0621","listed-0622","listed-0623","listed-0624","listed-0625","listed-0626","listed-0627","listed-0628","listed-0629","listed-0630","listed-0631","listed-0632","listed-0633","listed-0634","listed-0635","listed-0636","listed-0637","listed-0638","listed-0639","listed-0640","listed-0641","listed-0642","listed-0643","listed-0644","listed-0645","listed-0646","listed-0647","listed-0648","listed-0649","listed-0650","listed-0651","listed-0652","listed-0653","listed-0654","listed-0655","listed-0656","listed-0657","listed-0658","listed-0659","listed-0660","listed-0661","listed-0662","listed-0663","listed-0664","listed-0665","listed-0666","listed-0667","listed-0668","listed-0669","listed-0670","listed-0671","listed-0672","listed-0673","listed-0674","listed-0675","listed-0676","listed-0677","listed-0678","listed-0679","listed-0680","listed-0681","listed-0682","listed-0683","listed-0684","listed-0685","listed-0686","listed-0687","listed-0688","listed-0689","listed-0690","listed-0691","listed-0692","listed-0693","listed-0694","listed-0695","listed-0696","listed-0697","listed-0698","listed-0699","listed-0700","listed-0701","listed-0702","listed-0703","listed-0704","listed-0705","listed-0706","listed-0707","listed-0708","listed-0709","listed-0710","listed-0711","listed-0712","listed-0713","listed-0714","listed-0715","listed-0716","listed-0717","listed-0718","listed-0719","listed-0720","listed-0721","listed-0722","listed-0723","listed-0724","listed-0725","listed-0726","listed-0727","listed-0728","listed-0729","listed-0730","listed-0731","listed-0732","listed-0733","listed-0734","listed-0735","listed-0736","listed-0737","listed-0738","listed-0739","listed-0740","listed-0741","listed-0742","listed-0743","listed-0744","listed-0745","listed-0746","listed-0747","listed-0748","listed-0749","listed-0750","listed-0751","listed-0752","listed-0753","listed-0754","listed-0755","listed-0756","listed-0757","listed-0758","listed-0759","listed-0760","listed-0761","listed-0762","listed-0763","listed-0764","listed-0765","listed-0766","listed-0767","listed-0768","listed-0769","listed-0770","listed-0771","listed-0772","listed-0773","listed-0774","listed-0775","listed-0776","listed-0777","listed-0778","listed-0779","listed-0780","listed-0781","listed-0782","listed-0783","listed-0784","listed-0785","listed-0786","listed-0787","listed-0788","listed-0789","listed-0790","listed-0791","listed-0792","listed-0793","listed-0794","listed-0795","listed-0796","listed-0797","listed-0798","listed-0799","listed-0800","listed-0801","listed-0802","listed-0803","listed-0804","listed-0805","listed-0806","listed-0807","listed-0808","listed-0809","listed-0810","listed-0811","listed-0812","listed-0813","listed-0814","listed-0815","listed-0816","listed-0817","listed-0818","listed-0819","listed-0820","listed-0821","listed-0822","listed-0823","listed-0824","listed-0825","listed-0826","listed-0827","listed-0828","listed-0829","listed-0830","listed-0831","listed-0832","listed-0833","listed-0834","listed-0835","listed-0836","listed-0837","listed-0838","listed-0839","listed-0840","listed-0841","listed-0842","listed-0843","listed-0844","listed-0845","listed-0846","listed-0847","listed-0848","listed-0849","listed-0850","listed-0851","listed-0852","listed-0853","listed-0854","listed-0855","listed-0856","listed-0857","listed-0858","listed-0859","listed-0860","listed-0861","listed-0862","listed-0863","listed-0864","listed-0865","listed-0866","listed-0867","listed-0868","listed-0869","listed-0870","listed-0871","listed-0872","listed-0873","listed-0874","listed-0875","listed-0876","listed-0877","listed-0878","listed-0879","listed-0880","listed-0881","listed-0882","listed-0883","listed-0884","listed-0885","listed-0886","listed-0887","listed-0888","listed-0889","listed-0890","listed-0891","listed-0892","listed-0893","listed-0894","listed-0895","listed-0896","listed-0897","listed-0898","listed-0899","listed-0900","listed-0901","listed-0902","listed-0903","listed-0904","listed-0905","listed-0906","listed-0907","listed-0908","listed-0909","listed-0910","listed-0911","listed-0912","listed-0913","listed-0914","listed-0915","listed-0916","listed-0917","listed-0918","listed-0919","listed-0920","listed-0921","listed-0922","listed-0923","listed-0924","listed-0925","listed-0926","listed-0927","listed-0928","listed-0929","listed-0930","listed-0931","listed-0932","listed-0933","listed-0934","listed-0935","listed-0936","listed-0937","listed-0938","listed-0939","listed-0940","listed-0941","listed-0942","listed-0943","listed-0944","listed-0945","listed-0946","listed-0947","listed-0948","listed-0949","listed-0950","listed-0951","listed-0952","listed-0953","listed-0954","listed-0955","listed-0956","listed-0957","listed-0958","listed-0959","listed-0960","listed-0961","listed-0962","listed-0963","listed-0964","listed-0965","listed-0966","listed-0967","listed-0968","listed-0969","listed-0970","listed-0971","listed-0972","listed-0973","listed-0974","listed-0975","listed-0976","listed-0977","listed-0978","listed-0979","listed-0980","listed-0981","listed-0982","listed-0983","listed-0984","listed-0985","listed-0986","listed-0987","listed-0988","listed-0989","listed-0990","listed-0991","listed-0992","listed-0993","listed-0994","listed-0995","listed-0996","listed-0997","listed-0998","listed-0999","listed-1000"]},"staff":{"users":["u-staff-1","u-staff-2"],"match":[{"attribute":"email","ends_with":"@example.com"}]}},"flags":{"auto_recall":{"description":"Search earlier windows for each new request, and add the best hits to it","default":false,"user_override":true},"carry_over":{"description":"What a fresh window starts with: task or none","default":"task","user_override":true},"compact_at_percent":{"description":"Compact when the prompt fills this share of the window","default":90,"user_override":true},"compact_at_tokens":{"default":0,"user_override":true,"rules":[{"cohort":"staff","value":5000}]},"gateway_summaries":{"description":"Through the gateway, compact by summary_mode","default":false,"user_override":true},"greeting":{"default":"hello","rules":[{"match":[{"attribute":"version","version_at_least":"2.4.0"},{"attribute":"version","version_below":"3"}],"percent":87.5,"value":"grüß dich"}]},"guidance_message":{"description":"Explains fresh windows to the model; empty for the built-in wording","default":""},"handoff_prompt":{"description":"Introduces a summary in the next window; empty for the built-in wording","default":""},"plan_review":{"default":true,"requires":["planner"]},"planner":{"aliases":["old_planner"],"default":true},"quiet_tools":{"default":false},"reminder_message_template":{"description":"Warns the model that its window is nearly full; empty for the built-in wording","default":""},"reminder_threshold_tokens":{"description":"Tell the model to write notes when this much room is left","default":6144,"user_override":true},"short_replies":{"default":false},"summary_mode":{"description":"How to compact while token_budget is off","default":"summary","user_override":true,"rules":[{"cohort":"listed","value":"incremental"}]},"summary_prompt":{"description":"Asks the model for a summary; empty for the built-in wording","default":""},"temperature":{"default":0.5,"rules":[{"match":[{"attribute":"seats","at_least":10.0},{"attribute":"seats","below":20.0}],"value":0.25},{"match":[{"attribute":"team","starts_with":"orch"}],"value":0.75}]},"tidy_diffs":{"default":false},"token_budget":{"description":"Open a fresh window instead of summarising","default":false,"user_override":true},"use_history_notes_history":{"description":"Let the model search earlier windows and keep notes","aliases":["use_history_notes_extension"],"default":false,"user_override":true,"requires":["token_budget"]}},"metrics":{"csat":{"description":"The rating after a chat","better":"higher","range":[1.0,5.0]}},"prices":{"model-0":{"input":3.0,"cached":0.3,"cache_write":3.75,"output":15.0},"model-1":{"input":1.0,"cached":1.0,"cache_write":1.0,"output":5.0}},"rollouts":{"fresh-windows":{"set":{"token_budget":true,"use_history_notes_history":true},"unit":"session","stages":[{"cohort":"staff","bake":"1d"},{"percent":50,"bake":"30d","approve":true},{"percent":95,"bake":"7d","holdback":true},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.1},{"metric":"cost","relative_margin":0.5},{"metric":"retrieval_misses","ceiling":0.9},{"metric":"csat","margin":0.5}],"goal":{"metric":"dollars","relative_gain":0.05},"wait":"2h"},"quiet-tools":{"set":{"quiet_tools":true},"unit":"user","stages":[{"percent":10,"bake":"1d"},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.01}]},"short-replies":{"set":{"short_replies":true},"unit":"session","stages":[{"percent":50,"bake":"1d"},{"percent":100}],"guardrails":[{"metric":"failed_turns","margin":0.01}]},"tidy-diffs":{"set":{"tidy_diffs":true},"unit":"user","audience":"gardeners","stages":[{"percent":50,"bake":"1d"},{"percent":100}],"guardrails":[{"metric":"task_success","margin":0.05}]}}}
\.
COPY public.deployment (id, salt) FROM stdin;
1	7888125eccc97073bfa639879e6c45cf
\.
COPY public.feedback (hash, metric, id, value, user_id, revision, hour, kept_until) FROM stdin;
4883134509913748	873460839743814230	357690911009382830	1	user-10	14	499638	1799301849971
7122803100496559	873460839743814230	357690911009382830	4	user-13	14	499638	1799301849971
9346526911187676	873460839743814230	357690911009382830	1	user-35	14	499638	1799301849971
20692375274552496	873460839743814230	357690911009382830	5	user-34	14	499638	1799301849971
78914293861168942	873460839743814230	357690911009382830	3	user-32	14	499638	1799301849971
121246976060186342	873460839743814230	357690911009382830	2	user-16	14	499638	1799301849971
122305285746446162	873460839743814230	357690911009382830	4	user-3	14	499638	1799301849971
203220708139550502	873460839743814230	357690911009382830	2	user-6	14	499638	1799301849971
250990660764363774	873460839743814230	357690911009382830	2	user-6	14	499638	1799301849971
271032804388122842	873460839743814230	357690911009382830	4	user-38	14	499638	1799301849971
304378936380439235	873460839743814230	357690911009382830	1	user-0	14	499638	1799301849971
337590128995744087	873460839743814230	357690911009382830	4	user-3	14	499638	1799301849971
370996947864144712	873460839743814230	357690911009382830	4	user-23	14	499638	1799301849971
388952045128408490	873460839743814230	357690911009382830	2	user-11	14	499638	1799301849971
390486896136058387	873460839743814230	357690911009382830	3	user-17	14	499638	1799301849971
407554376504997683	873460839743814230	357690911009382830	5	user-24	14	499638	1799301849971
420858302319318938	873460839743814230	357690911009382830	5	user-39	14	499638	1799301849971
447216495693558303	873460839743814230	357690911009382830	2	user-1	14	499638	1799301849971
459948235425545392	873460839743814230	357690911009382830	3	user-7	14	499638	1799301849971
467563090470010516	873460839743814230	357690911009382830	1	user-0	14	499638	1799301849971
481184509062868210	873460839743814230	357690911009382830	2	user-1	14	499638	1799301849971
513338953404012401	873460839743814230	357690911009382830	1	user-20	14	499638	1799301849971
580728957977137660	873460839743814230	357690911009382830	3	user-27	14	499638	1799301849971
583339060084454364	873460839743814230	357690911009382830	1	user-15	14	499638	1799301849971
655312999830429460	873460839743814230	357690911009382830	5	user-19	14	499638	1799301849971
676145282616664962	873460839743814230	357690911009382830	1	user-35	14	499638	1799301849971
689641661623630395	873460839743814230	357690911009382830	5	user-34	14	499638	1799301849971
823984750710581013	873460839743814230	357690911009382830	5	user-29	14	499638	1799301849971
851264596706886399	873460839743814230	357690911009382830	3	user-27	14	499638	1799301849971
855783737546079903	873460839743814230	357690911009382830	4	user-8	14	499638	1799301849971
876226544134353796	873460839743814230	357690911009382830	1	user-30	14	499638	1799301849971
881627443296797283	873460839743814230	357690911009382830	4	user-28	14	499638	1799301849971
884009928496624648	873460839743814230	357690911009382830	3	user-37	14	499638	1799301849971
891011946391959571	873460839743814230	357690911009382830	1	user-25	14	499638	1799301849971
893298085458620849	873460839743814230	357690911009382830	3	user-32	14	499638	1799301849971
922103465569844649	873460839743814230	357690911009382830	3	user-2	14	499638	1799301849971
968188018407311961	873460839743814230	357690911009382830	2	user-26	14	499638	1799301849971
971527123581410301	873460839743814230	357690911009382830	2	user-21	14	499638	1799301849971
988051880056306155	873460839743814230	357690911009382830	1	user-20	14	499638	1799301849971
997681806446917294	873460839743814230	357690911009382830	1	user-5	14	499638	1799301849971
1040357097057250223	873460839743814230	357690911009382830	2	user-36	14	499638	1799301849971
1142819887701017218	873460839743814230	357690911009382830	1	user-10	14	499638	1799301849971
1250569548099164023	873460839743814230	357690911009382830	3	user-2	14	499638	1799301849971
1293233645948363156	873460839743814230	357690911009382830	5	user-24	14	499638	1799301849971
1320198864311599320	873460839743814230	357690911009382830	4	user-33	14	499638	1799301849971
1369446007453055406	873460839743814230	357690911009382830	4	user-18	14	499638	1799301849971
1445185090253694122	873460839743814230	357690911009382830	5	user-29	14	499638	1799301849971
1445268887739693383	873460839743814230	357690911009382830	4	user-8	14	499638	1799301849971
1470674883409397800	873460839743814230	357690911009382830	5	user-39	14	499638	1799301849971
1480864854831969572	873460839743814230	357690911009382830	5	user-19	14	499638	1799301849971
1481560088050842284	873460839743814230	357690911009382830	3	user-37	14	499638	1799301849971
1528339911813710145	873460839743814230	357690911009382830	4	user-13	14	499638	1799301849971
1580887403070731606	873460839743814230	357690911009382830	3	user-7	14	499638	1799301849971
1584932039909601032	873460839743814230	357690911009382830	3	user-17	14	499638	1799301849971
1601343941030879514	873460839743814230	357690911009382830	2	user-36	14	499638	1799301849971
1612904346054019798	873460839743814230	357690911009382830	4	user-38	14	499638	1799301849971
1617778984956655660	873460839743814230	357690911009382830	1	user-30	14	499638	1799301849971
1647320265078726237	873460839743814230	357690911009382830	2	user-21	14	499638	1799301849971
1658291529287805346	873460839743814230	357690911009382830	2	user-31	14	499638	1799301849971
1670569229038229143	873460839743814230	357690911009382830	5	user-4	14	499638	1799301849971
1712279817981288284	873460839743814230	357690911009382830	5	user-14	14	499638	1799301849971
1737227405216257642	873460839743814230	357690911009382830	4	user-28	14	499638	1799301849971
1785801538816107346	873460839743814230	357690911009382830	2	user-26	14	499638	1799301849971
1798123905716620797	873460839743814230	357690911009382830	1	user-15	14	499638	1799301849971
1849082188037440587	873460839743814230	357690911009382830	3	user-22	14	499638	1799301849971
1879995496108290122	873460839743814230	357690911009382830	1	user-25	14	499638	1799301849971
1903878107816124647	873460839743814230	357690911009382830	1	user-5	14	499638	1799301849971
1923005009567137611	873460839743814230	357690911009382830	4	user-18	14	499638	1799301849971
1933140938694606371	873460839743814230	357690911009382830	5	user-9	14	499638	1799301849971
1948076151662229859	873460839743814230	357690911009382830	2	user-11	14	499638	1799301849971
1963931999885330709	873460839743814230	357690911009382830	3	user-12	14	499638	1799301849971
2007541189669907086	873460839743814230	357690911009382830	3	user-12	14	499638	1799301849971
2022363811618014020	873460839743814230	357690911009382830	2	user-31	14	499638	1799301849971
2044746170958097973	873460839743814230	357690911009382830	4	user-33	14	499638	1799301849971
2079831728296479236	873460839743814230	357690911009382830	3	user-22	14	499638	1799301849971
2124548402070731694	873460839743814230	357690911009382830	5	user-9	14	499638	1799301849971
2179903602122809635	873460839743814230	357690911009382830	5	user-14	14	499638	1799301849971
2205479509774808086	873460839743814230	357690911009382830	5	user-4	14	499638	1799301849971
2213470733150570886	873460839743814230	357690911009382830	2	user-16	14	499638	1799301849971
2217892335122950036	873460839743814230	357690911009382830	4	user-23	14	499638	1799301849971
\.
COPY public.feedback_version (version) FROM stdin;
2
\.
COPY public.kills (flag) FROM stdin;
planner
compact_at_tokens
\.
COPY public.leases (job, holder, taken_at) FROM stdin;
webhook	a84d0c00c63fc2cb	1798697051172
checks	d1211dbce4bb7400	1798697051731
\.
COPY public.looks (stage_id, slot, json) FROM stdin;
14	0	{"at":"2026-12-31T06:04:09.394Z","stage":1,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
12	0	{"at":"2026-12-31T06:04:09.449Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
15	0	{"at":"2026-12-31T06:04:09.589Z","stage":1,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null},{"metric":"cost","kind":"relative_margin","estimate":null,"lower":null,"upper":null,"threshold":null},{"metric":"retrieval_misses","kind":"ceiling","estimate":null,"lower":null,"upper":null,"threshold":null},{"metric":"csat","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
14	1	{"at":"2026-12-31T06:04:09.625Z","stage":1,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
12	1	{"at":"2026-12-31T06:04:09.697Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	0	{"at":"2026-12-31T06:04:09.834Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null},{"metric":"cost","kind":"relative_margin","estimate":null,"lower":null,"upper":null,"threshold":null},{"metric":"retrieval_misses","kind":"ceiling","estimate":null,"lower":null,"upper":null,"threshold":null},{"metric":"csat","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
12	2	{"at":"2026-12-31T06:04:09.939Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	1	{"at":"2026-12-31T06:04:10.089Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
12	3	{"at":"2026-12-31T06:04:10.217Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	2	{"at":"2026-12-31T06:04:10.354Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
12	4	{"at":"2026-12-31T06:04:10.517Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	3	{"at":"2026-12-31T06:04:10.670Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
17	4	{"at":"2026-12-31T06:04:10.931Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
12	6	{"at":"2026-12-31T06:04:11.053Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	5	{"at":"2026-12-31T06:04:11.190Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
12	7	{"at":"2026-12-31T06:04:11.345Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	6	{"at":"2026-12-31T06:04:11.493Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
12	8	{"at":"2026-12-31T06:04:11.602Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
12	9	{"at":"2026-12-31T06:04:11.872Z","stage":1,"guardrails":[{"metric":"task_success","kind":"margin","estimate":null,"lower":null,"upper":null,"threshold":null}]}
17	7	{"at":"2026-12-31T06:04:11.733Z","stage":2,"guardrails":[{"metric":"failed_turns","kind":"margin","estimate":0.00014145983708502285,"lower":-0.08812837644110344,"upper":0.06234252103147062,"threshold":0.1},{"metric":"cost","kind":"relative_margin","estimate":0.9421225149867496,"lower":-136.25566740755158,"upper":97.6212202286299,"threshold":1248.4829192546583},{"metric":"retrieval_misses","kind":"ceiling","estimate":0.125,"lower":-0.16364929352584168,"upper":0.3284023526874216,"threshold":0.9},{"metric":"csat","kind":"margin","estimate":-0.0,"lower":-1.6099961704131818,"upper":1.1345151927436201,"threshold":0.5}]}
\.
COPY public.recent_sessions (id, stage_id, keys) FROM stdin;
1	14	304378936380439235 2773406099683704468 481184509062868210 2753059504907252255 922103465569844649 3556412557312857975 122305285746446162 2643433138209438039 1670569229038229143 4511322518988502038 1903878107816124647 3303524815660611246 203220708139550502 2556833669978057726 1580887403070731606 2765791244639239344 1445268887739693383 3161626746759773855 1933140938694606371 4430391411284425646 1142819887701017218 2310726143723607700 388952045128408490 4253919160875923811 2007541189669907086 4269775009099024661 7122803100496559 3834182921027404097 1712279817981288284 4485746611336503587 1798123905716620797 2889182069298148316 2213470733150570886 2427089985273880294 1584932039909601032 2696329905349752339 1923005009567137611 3675289016666749358 1480864854831969572 2961156009044123412 513338953404012401 3293894889270000107 971527123581410301 3953163274292420189 2079831728296479236 4154925197251134539 370996947864144712 4523735344336643988 1293233645948363156 2713397385718691635 891011946391959571 4185838505321984074 1785801538816107346 3274031027621005913 580728957977137660 3157107605920580351 1737227405216257642 3187470452510491235 1445185090253694122 3129827759924274965 1617778984956655660 3182069553348047748 2022363811618014020 3964134538501499298 78914293861168942 3199141094672314801 2044746170958097973 3626041873525293272 689641661623630395 2326535384488246448 9346526911187676 2981988291830358914 1040357097057250223 3907186950244573466 1481560088050842284 3189852937710318600 1612904346054019798 2576875813601816794 1470674883409397800 2726701311533012890
2	17	304378936380439235 2773406099683704468 481184509062868210 2753059504907252255 922103465569844649 3556412557312857975 122305285746446162 2643433138209438039 1670569229038229143 4511322518988502038 1903878107816124647 3303524815660611246 203220708139550502 2556833669978057726 1580887403070731606 2765791244639239344 1445268887739693383 3161626746759773855 1933140938694606371 4430391411284425646 1142819887701017218 2310726143723607700 388952045128408490 4253919160875923811 2007541189669907086 4269775009099024661 7122803100496559 3834182921027404097 1712279817981288284 4485746611336503587 1798123905716620797 2889182069298148316 2213470733150570886 2427089985273880294 1584932039909601032 2696329905349752339 1923005009567137611 3675289016666749358 1480864854831969572 2961156009044123412 513338953404012401 3293894889270000107 971527123581410301 3953163274292420189 2079831728296479236 4154925197251134539 370996947864144712 4523735344336643988 1293233645948363156 2713397385718691635 891011946391959571 4185838505321984074 1785801538816107346 3274031027621005913 580728957977137660 3157107605920580351 1737227405216257642 3187470452510491235 1445185090253694122 3129827759924274965 1617778984956655660 3182069553348047748 2022363811618014020 3964134538501499298 78914293861168942 3199141094672314801 2044746170958097973 3626041873525293272 689641661623630395 2326535384488246448 9346526911187676 2981988291830358914 1040357097057250223 3907186950244573466 1481560088050842284 3189852937710318600 1612904346054019798 2576875813601816794 1470674883409397800 2726701311533012890
3	17	2753059504907252255
\.
COPY public.revisions (revision, made_at, author, action, subject, detail, why) FROM stdin;
1	1798697048375	transom:server	definitions.seed	definitions	{}	a new database starts with the shipped flags
2	1798697048598	env:TRANSOM_ADMIN_TOKEN	token.create	agents	{"expires_at":null,"role":"agent"}	\N
3	1798697048657	env:TRANSOM_ADMIN_TOKEN	token.create	on-call	{"expires_at":"2126-12-07T06:04:08Z","role":"operator"}	For the weekend
4	1798697048699	env:TRANSOM_ADMIN_TOKEN	token.create	lapsed	{"expires_at":"2026-12-31T06:04:09Z","role":"viewer"}	\N
5	1798697048756	env:TRANSOM_ADMIN_TOKEN	token.create	withdrawn	{"expires_at":null,"role":"editor"}	\N
6	1798697048801	env:TRANSOM_ADMIN_TOKEN	token.revoke	withdrawn	{"expires_at":null,"role":"editor"}	\N
7	1798697048937	env:TRANSOM_ADMIN_TOKEN	definitions.apply	definitions	{"difference":{"edits":[{"action":"added","fields":["condition 1 added: `team` is one of [\\"garden\\", \\"orchard\\"]","condition 2 added: `region` is none of [\\"north\\"]"],"kind":"cohort","name":"gardeners"},{"action":"added","fields":["1001 ids added: \\"listed-0000\\", \\"listed-0001\\", \\"listed-0002\\", …"],"kind":"cohort","name":"listed"},{"action":"added","fields":["2 ids added: \\"u-staff-1\\", \\"u-staff-2\\"","condition 1 added: `email` ends with \\"@example.com\\""],"kind":"cohort","name":"staff"},{"action":"changed","fields":["description: \\"Compact at this many tokens, if that comes first; 0 leaves i…\\" -> \\"\\", and more as far as character 67","rule 1 added: 5000 for users in the cohort `staff`"],"kind":"flag","name":"compact_at_tokens"},{"action":"added","fields":["default: \\"hello\\"","rule 1 added: \\"grüß dich\\" for 87.5% of users whose `version` is at least 2.4.0 and whose `version` is below 3"],"kind":"flag","name":"greeting"},{"action":"added","fields":["default: true","requires: `planner`"],"kind":"flag","name":"plan_review"},{"action":"added","fields":["default: true","aliases: `old_planner`"],"kind":"flag","name":"planner"},{"action":"added","fields":["default: false"],"kind":"flag","name":"quiet_tools"},{"action":"added","fields":["default: false"],"kind":"flag","name":"short_replies"},{"action":"changed","fields":["description: \\"How to compact while token_budget is off: summary, provider,…\\" -> \\"How to compact while token_budget is off\\", and more as far as character 83","rule 1 added: \\"incremental\\" for users in the cohort `listed`"],"kind":"flag","name":"summary_mode"},{"action":"added","fields":["default: 0.5","rule 1 added: 0.25 for users whose `seats` is at least 10 and whose `seats` is below 20","rule 2 added: 0.75 for users whose `team` starts with \\"orch\\""],"kind":"flag","name":"temperature"},{"action":"added","fields":["default: false"],"kind":"flag","name":"tidy_diffs"},{"action":"added","fields":["better: higher","range: 1 to 5","description: \\"\\" -> \\"The rating after a chat\\""],"kind":"metric","name":"csat"},{"action":"added","fields":["input: 3","cached: 0.3","cache_write: 3.75","output: 15"],"kind":"price","name":"model-0"},{"action":"added","fields":["input: 1","cached: 1","cache_write: 1","output: 5"],"kind":"price","name":"model-1"},{"action":"changed","fields":["stage 1: 1% for 1d -> `staff` for 1d","stage 2: 10% for 1d -> 50% for 30d, then an approval","stage 3 removed: 50% for 2d","guardrail 1: failed_turns, margin 0.01 -> failed_turns, margin 0.1","guardrail 2: failed_compactions, margin 0.05 -> cost, relative margin 0.5","guardrail 3: cost, relative margin 0.15 -> retrieval_misses, ceiling 0.9","guardrail 4: repeated_calls, margin 0.02 -> csat, margin 0.5","guardrail 5 removed: retrieval_misses, ceiling 0.5","guardrail 6 removed: cancelled_turns, margin 0.03","goal: none -> dollars, relative gain 0.05","wait: none -> 2h"],"kind":"rollout","name":"fresh-windows"},{"action":"added","fields":["sets quiet_tools: true","unit: user","stage 1 added: 10% for 1d","stage 2 added: 100%","guardrail 1 added: failed_turns, margin 0.01"],"kind":"rollout","name":"quiet-tools"},{"action":"added","fields":["sets short_replies: true","unit: session","stage 1 added: 50% for 1d","stage 2 added: 100%","guardrail 1 added: failed_turns, margin 0.01"],"kind":"rollout","name":"short-replies"},{"action":"added","fields":["sets tidy_diffs: true","unit: user","audience: `gardeners`","stage 1 added: 50% for 1d","stage 2 added: 100%","guardrail 1 added: task_success, margin 0.05"],"kind":"rollout","name":"tidy-diffs"}],"moves":[{"flag":"compact_at_tokens","from":0,"to":5000,"unless":["they set it themselves"],"who":"users in `staff` (by rule 1)"},{"flag":"greeting","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"plan_review","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"planner","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"quiet_tools","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"short_replies","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"summary_mode","from":"summary","to":"incremental","unless":["they set it themselves"],"who":"1001 users in `listed` (by rule 1)"},{"flag":"temperature","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"tidy_diffs","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"}]},"left_out":{"edits":0,"moves":0},"retired":[]}	The first plans
8	1798697049013	env:TRANSOM_ADMIN_TOKEN	definitions.apply	definitions	{"difference":{"edits":[{"action":"removed","fields":[],"kind":"cohort","name":"gardeners"},{"action":"removed","fields":[],"kind":"cohort","name":"listed"},{"action":"removed","fields":[],"kind":"cohort","name":"staff"},{"action":"changed","fields":["description: \\"Compact at this many tokens, if that comes first; 0 leaves i…\\"","rule 1 removed: 5000 for users in the cohort `staff`"],"kind":"flag","name":"compact_at_tokens"},{"action":"added","fields":["default: 1"],"kind":"flag","name":"draft"},{"action":"removed","fields":[],"kind":"flag","name":"greeting"},{"action":"removed","fields":[],"kind":"flag","name":"plan_review"},{"action":"removed","fields":[],"kind":"flag","name":"planner"},{"action":"removed","fields":[],"kind":"flag","name":"quiet_tools"},{"action":"removed","fields":[],"kind":"flag","name":"short_replies"},{"action":"changed","fields":["description: \\"How to compact while token_budget is off\\" -> \\"How to compact while token_budget is off: summary, provider,…\\", and more as far as character 83","rule 1 removed: \\"incremental\\" for users in the cohort `listed`"],"kind":"flag","name":"summary_mode"},{"action":"removed","fields":[],"kind":"flag","name":"temperature"},{"action":"removed","fields":[],"kind":"flag","name":"tidy_diffs"},{"action":"removed","fields":[],"kind":"metric","name":"csat"},{"action":"removed","fields":[],"kind":"price","name":"model-0"},{"action":"removed","fields":[],"kind":"price","name":"model-1"},{"action":"removed","fields":[],"kind":"rollout","name":"fresh-windows"},{"action":"removed","fields":[],"kind":"rollout","name":"quiet-tools"},{"action":"removed","fields":[],"kind":"rollout","name":"short-replies"},{"action":"removed","fields":[],"kind":"rollout","name":"tidy-diffs"}],"moves":[{"flag":"compact_at_tokens","from":5000,"to":0,"unless":["they set it themselves"],"who":"users in `staff` (until now by rule 1)"},{"flag":"draft","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"greeting","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"plan_review","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"planner","from":null,"to":null,"unless":[],"who":"whoever asks for it as `old_planner`, which is no longer defined"},{"flag":"planner","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"quiet_tools","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"short_replies","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"summary_mode","from":"incremental","to":"summary","unless":["they set it themselves"],"who":"1001 users in `listed` (until now by rule 1)"},{"flag":"temperature","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"tidy_diffs","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"}]},"left_out":{"edits":0,"moves":0},"retired":[]}	\N
9	1798697049080	env:TRANSOM_ADMIN_TOKEN	definitions.revert	definitions	{"difference":{"edits":[{"action":"added","fields":["condition 1 added: `team` is one of [\\"garden\\", \\"orchard\\"]","condition 2 added: `region` is none of [\\"north\\"]"],"kind":"cohort","name":"gardeners"},{"action":"added","fields":["1001 ids added: \\"listed-0000\\", \\"listed-0001\\", \\"listed-0002\\", …"],"kind":"cohort","name":"listed"},{"action":"added","fields":["2 ids added: \\"u-staff-1\\", \\"u-staff-2\\"","condition 1 added: `email` ends with \\"@example.com\\""],"kind":"cohort","name":"staff"},{"action":"changed","fields":["description: \\"Compact at this many tokens, if that comes first; 0 leaves i…\\" -> \\"\\", and more as far as character 67","rule 1 added: 5000 for users in the cohort `staff`"],"kind":"flag","name":"compact_at_tokens"},{"action":"removed","fields":[],"kind":"flag","name":"draft"},{"action":"added","fields":["default: \\"hello\\"","rule 1 added: \\"grüß dich\\" for 87.5% of users whose `version` is at least 2.4.0 and whose `version` is below 3"],"kind":"flag","name":"greeting"},{"action":"added","fields":["default: true","requires: `planner`"],"kind":"flag","name":"plan_review"},{"action":"added","fields":["default: true","aliases: `old_planner`"],"kind":"flag","name":"planner"},{"action":"added","fields":["default: false"],"kind":"flag","name":"quiet_tools"},{"action":"added","fields":["default: false"],"kind":"flag","name":"short_replies"},{"action":"changed","fields":["description: \\"How to compact while token_budget is off: summary, provider,…\\" -> \\"How to compact while token_budget is off\\", and more as far as character 83","rule 1 added: \\"incremental\\" for users in the cohort `listed`"],"kind":"flag","name":"summary_mode"},{"action":"added","fields":["default: 0.5","rule 1 added: 0.25 for users whose `seats` is at least 10 and whose `seats` is below 20","rule 2 added: 0.75 for users whose `team` starts with \\"orch\\""],"kind":"flag","name":"temperature"},{"action":"added","fields":["default: false"],"kind":"flag","name":"tidy_diffs"},{"action":"added","fields":["better: higher","range: 1 to 5","description: \\"\\" -> \\"The rating after a chat\\""],"kind":"metric","name":"csat"},{"action":"added","fields":["input: 3","cached: 0.3","cache_write: 3.75","output: 15"],"kind":"price","name":"model-0"},{"action":"added","fields":["input: 1","cached: 1","cache_write: 1","output: 5"],"kind":"price","name":"model-1"},{"action":"added","fields":["sets token_budget: true","sets use_history_notes_history: true","unit: session","stage 1 added: `staff` for 1d","stage 2 added: 50% for 30d, then an approval","stage 3 added: 95% for 7d, as a holdback","stage 4 added: 100%","guardrail 1 added: failed_turns, margin 0.1","guardrail 2 added: cost, relative margin 0.5","guardrail 3 added: retrieval_misses, ceiling 0.9","guardrail 4 added: csat, margin 0.5","goal: dollars, relative gain 0.05","wait: 2h"],"kind":"rollout","name":"fresh-windows"},{"action":"added","fields":["sets quiet_tools: true","unit: user","stage 1 added: 10% for 1d","stage 2 added: 100%","guardrail 1 added: failed_turns, margin 0.01"],"kind":"rollout","name":"quiet-tools"},{"action":"added","fields":["sets short_replies: true","unit: session","stage 1 added: 50% for 1d","stage 2 added: 100%","guardrail 1 added: failed_turns, margin 0.01"],"kind":"rollout","name":"short-replies"},{"action":"added","fields":["sets tidy_diffs: true","unit: user","audience: `gardeners`","stage 1 added: 50% for 1d","stage 2 added: 100%","guardrail 1 added: task_success, margin 0.05"],"kind":"rollout","name":"tidy-diffs"}],"moves":[{"flag":"compact_at_tokens","from":0,"to":5000,"unless":["they set it themselves"],"who":"users in `staff` (by rule 1)"},{"flag":"draft","from":null,"to":null,"unless":[],"who":"whoever asks for it, since it is no longer defined"},{"flag":"greeting","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"plan_review","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"planner","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"quiet_tools","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"short_replies","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"summary_mode","from":"summary","to":"incremental","unless":["they set it themselves"],"who":"1001 users in `listed` (by rule 1)"},{"flag":"temperature","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"},{"flag":"tidy_diffs","from":null,"to":null,"unless":[],"who":"whoever already asks for it, since it is new"}]},"left_out":{"edits":0,"moves":0},"retired":[],"reverts_to":7}	That was the wrong file
10	1798697049145	env:TRANSOM_ADMIN_TOKEN	flag.kill	planner	{"affects":["everyone who has its default","users of `plan_review`, which requires it"]}	It loops — “again”
11	1798697049206	env:TRANSOM_ADMIN_TOKEN	flag.kill	compact_at_tokens	{"affects":["users in the cohort `staff`, through its rule 1","users who set it in their own config"]}	\N
12	1798697049245	env:TRANSOM_ADMIN_TOKEN	rollout.start	tidy-diffs	{"attempt":1,"from":{"stage":0,"state":"planned"},"overrode":null,"stage":1,"state":"running","to":{"stage":1,"state":"running"}}	\N
13	1798697049295	env:TRANSOM_ADMIN_TOKEN	rollout.pause	tidy-diffs	{"attempt":1,"from":{"stage":1,"state":"running"},"overrode":null,"stage":1,"state":"paused","to":{"stage":1,"state":"paused"}}	\N
14	1798697049358	env:TRANSOM_ADMIN_TOKEN	rollout.start	short-replies	{"attempt":1,"from":{"stage":0,"state":"planned"},"overrode":null,"stage":1,"state":"running","to":{"stage":1,"state":"running"}}	\N
15	1798697049417	env:TRANSOM_ADMIN_TOKEN	rollout.start	fresh-windows	{"attempt":1,"from":{"stage":0,"state":"planned"},"overrode":null,"stage":1,"state":"running","to":{"stage":1,"state":"running"}}	\N
16	1798697049684	transom	rollout.rollback	short-replies	{"attempt":1,"evidence":{"action":"rollback","age_s":0,"forecast":null,"guardrails":[{"control":null,"estimate":null,"growth":null,"limit":null,"lower":null,"metric":"failed_turns","planned":{"margin":0.01},"status":"no_data","treatment":null,"units":{"control":0,"treatment":0},"upper":null}],"metric":"failed_turns","passing_limit":null,"reason":"tripwire","stage":1,"tripped":{"broken":40,"control":0.0,"metric":"failed_turns","treatment":0.75},"units":{"control":0,"treatment":0},"why":"`failed_turns` is 75% against 0% in control; 40 users are badly hit."},"from":{"stage":1,"state":"running"},"reason":"tripwire","stage":1,"state":"rolled_back","to":{"stage":1,"state":"rolled_back"},"units":{"failed_turns":"share"}}	`failed_turns` is 75% against 0% in control; 40 users are badly hit.
17	1798697049748	env:TRANSOM_ADMIN_TOKEN	rollout.promote	fresh-windows	{"attempt":1,"evidence":{"action":"hold","age_s":0,"forecast":null,"goal":{"control":null,"gain":null,"growth":null,"lower":null,"metric":"dollars","plain_gain":null,"planned":{"relative_gain":0.05},"status":"skipped","target":null,"treatment":null,"upper":null},"guardrails":[{"control":null,"estimate":null,"growth":null,"limit":null,"lower":null,"metric":"failed_turns","planned":{"margin":0.1},"status":"skipped","treatment":null,"units":{"control":0,"treatment":0},"upper":null},{"control":null,"estimate":null,"growth":null,"limit":null,"lower":null,"metric":"cost","planned":{"relative_margin":0.5},"status":"skipped","treatment":null,"units":{"control":0,"treatment":0},"upper":null},{"control":null,"estimate":null,"growth":null,"limit":null,"lower":null,"metric":"retrieval_misses","planned":{"ceiling":0.9},"status":"no_data","treatment":null,"units":{"control":0,"treatment":0},"upper":null},{"control":null,"estimate":null,"growth":null,"limit":null,"lower":null,"metric":"csat","planned":{"margin":0.5},"status":"skipped","treatment":null,"units":{"control":0,"treatment":0},"upper":null}],"metric":null,"passing_limit":null,"reason":"baking","stage":1,"tripped":null,"units":{"control":0,"treatment":0},"why":"The stage bakes for 1 day more."},"from":{"stage":1,"state":"running"},"overrode":"baking","stage":1,"state":"running","to":{"stage":2,"state":"running"},"units":{"cost":"tokens","csat":"score","dollars":"dollars","failed_turns":"share","retrieval_misses":"share"}}	Staff are content
\.
COPY public.rollouts (name, state, attempt, stage, baked_ms, baking_since, note, harm, announced, alarm, ready_at_ms) FROM stdin;
tidy-diffs	paused	1	1	50	\N	env:TRANSOM_ADMIN_TOKEN	\N		\N	\N
short-replies	rolled_back	1	1	325	\N	`failed_turns` is 75% against 0% in control; 40 users are badly hit.	{"action":"rollback","age_s":0,"forecast":null,"guardrails":[{"control":null,"estimate":null,"growth":null,"limit":null,"lower":null,"metric":"failed_turns","planned":{"margin":0.01},"status":"no_data","treatment":null,"units":{"control":0,"treatment":0},"upper":null}],"metric":"failed_turns","passing_limit":null,"reason":"tripwire","stage":1,"tripped":{"broken":40,"control":0.0,"metric":"failed_turns","treatment":0.75},"units":{"control":0,"treatment":0},"why":"`failed_turns` is 75% against 0% in control; 40 users are badly hit."}		\N	\N
fresh-windows	running	1	2	0	2255	env:TRANSOM_ADMIN_TOKEN (Staff are content)	\N		\N	\N
\.
COPY public.schedule (id, saved_checks, ended_at, rest_ms, watched_ms) FROM stdin;
1	32	1798697051629	100	4136
\.
COPY public.session_counters (stage_id, key, reports, hour, heard_at, turns, failed_turns, cancelled_turns, duration_ms, model_calls, tool_calls, repeated_calls, overflows, input_tokens, cached_tokens, cache_write_tokens, output_tokens, compactions, failed_compactions, measured_compactions, identifiers_lost, window_switches, retrievals, retrieval_misses, first_retrievals, outcomes, successes, turns_before, failed_before, since_compaction, model, version, user_id, session_id, nanodollars, unpriced_turns, agent, agent_id) FROM stdin;
14	7122803100496559	1	499638	2099	4	3	0	3652	12	8	0	0	16468	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-13	treatment-13	20468000	0	gardener	agent-1
14	9346526911187676	1	499638	2099	4	3	0	3740	12	8	0	0	17260	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-35	treatment-35	21260000	0	gardener	agent-1
14	78914293861168942	1	499638	2099	4	3	0	3728	12	8	0	0	17152	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-32	treatment-32	31326000	0	gardener	agent-1
14	122305285746446162	1	499638	2099	4	3	0	3612	12	8	0	0	16108	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-3	treatment-3	20108000	0	gardener	agent-1
14	203220708139550502	1	499638	2099	4	3	0	3624	12	8	0	0	16216	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-6	treatment-6	28518000	0	gardener	agent-1
14	304378936380439235	1	499638	2099	4	3	0	3600	12	8	0	0	16000	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-0	treatment-0	27870000	0	gardener	agent-1
14	370996947864144712	1	499638	2099	4	3	0	3692	12	8	0	0	16828	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-23	treatment-23	20828000	0	gardener	agent-1
14	388952045128408490	1	499638	2099	4	3	0	3644	12	8	0	0	16396	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-11	treatment-11	20396000	0	gardener	agent-1
14	481184509062868210	1	499638	2099	4	3	0	3604	12	8	0	0	16036	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-1	treatment-1	20036000	0	gardener	agent-1
14	513338953404012401	1	499638	2099	4	3	0	3680	12	8	0	0	16720	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-20	treatment-20	30030000	0	gardener	agent-1
14	580728957977137660	1	499638	2099	4	3	0	3708	12	8	0	0	16972	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-27	treatment-27	20972000	0	gardener	agent-1
14	689641661623630395	1	499638	2099	4	3	0	3736	12	8	0	0	17224	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-34	treatment-34	31542000	0	gardener	agent-1
14	891011946391959571	1	499638	2099	4	3	0	3700	12	8	0	0	16900	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-25	treatment-25	20900000	0	gardener	agent-1
14	922103465569844649	1	499638	2099	4	3	0	3608	12	8	0	0	16072	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-2	treatment-2	28086000	0	gardener	agent-1
14	971527123581410301	1	499638	2099	4	3	0	3684	12	8	0	0	16756	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-21	treatment-21	20756000	0	gardener	agent-1
14	1040357097057250223	1	499638	2099	4	3	0	3744	12	8	0	0	17296	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-36	treatment-36	31758000	0	gardener	agent-1
14	1142819887701017218	1	499638	2099	4	3	0	3640	12	8	0	0	16360	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-10	treatment-10	28950000	0	gardener	agent-1
14	1293233645948363156	1	499638	2099	4	3	0	3696	12	8	0	0	16864	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-24	treatment-24	30462000	0	gardener	agent-1
14	1445185090253694122	1	499638	2099	4	3	0	3716	12	8	0	0	17044	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-29	treatment-29	21044000	0	gardener	agent-1
14	1445268887739693383	1	499638	2099	4	3	0	3632	12	8	0	0	16288	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-8	treatment-8	28734000	0	gardener	agent-1
14	1470674883409397800	1	499638	2099	4	3	0	3756	12	8	0	0	17404	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-39	treatment-39	21404000	0	gardener	agent-1
14	1480864854831969572	1	499638	2099	4	3	0	3676	12	8	0	0	16684	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-19	treatment-19	20684000	0	gardener	agent-1
14	1481560088050842284	1	499638	2099	4	3	0	3748	12	8	0	0	17332	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-37	treatment-37	21332000	0	gardener	agent-1
14	1580887403070731606	1	499638	2099	4	3	0	3628	12	8	4	0	16252	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-7	treatment-7	20252000	0	gardener	agent-1
14	1584932039909601032	1	499638	2099	4	3	0	3668	12	8	0	0	16612	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-17	treatment-17	20612000	0	gardener	agent-1
14	1612904346054019798	1	499638	2099	4	3	0	3752	12	8	0	0	17368	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-38	treatment-38	31974000	0	gardener	agent-1
14	1617778984956655660	1	499638	2099	4	3	0	3720	12	8	0	0	17080	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-30	treatment-30	31110000	0	gardener	agent-1
14	1670569229038229143	1	499638	2099	4	3	0	3616	12	8	0	0	16144	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-4	treatment-4	28302000	0	gardener	agent-1
14	1712279817981288284	1	499638	2099	4	3	0	3656	12	8	0	0	16504	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-14	treatment-14	29382000	0	gardener	agent-1
14	1737227405216257642	1	499638	2099	4	3	0	3712	12	8	0	0	17008	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-28	treatment-28	30894000	0	gardener	agent-1
14	1785801538816107346	1	499638	2099	4	3	0	3704	12	8	0	0	16936	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-26	treatment-26	30678000	0	gardener	agent-1
14	1798123905716620797	1	499638	2099	4	3	0	3660	12	8	0	0	16540	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-15	treatment-15	20540000	0	gardener	agent-1
14	1903878107816124647	1	499638	2099	4	3	0	3620	12	8	0	0	16180	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-5	treatment-5	20180000	0	gardener	agent-1
14	1923005009567137611	1	499638	2099	4	3	0	3672	12	8	0	0	16648	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-18	treatment-18	29814000	0	gardener	agent-1
14	1933140938694606371	1	499638	2099	4	3	0	3636	12	8	0	4	16324	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-9	treatment-9	20324000	0	gardener	agent-1
14	2007541189669907086	1	499638	2099	4	3	0	3648	12	8	0	0	16432	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-12	treatment-12	29166000	0	gardener	agent-1
14	2022363811618014020	1	499638	2099	4	3	0	3724	12	8	0	0	17116	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-31	treatment-31	21116000	0	gardener	agent-1
14	2044746170958097973	1	499638	2099	4	3	0	3732	12	8	0	0	17188	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-33	treatment-33	21188000	0	gardener	agent-1
14	2079831728296479236	1	499638	2099	4	3	0	3688	12	8	0	0	16792	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-22	treatment-22	30246000	0	gardener	agent-1
14	2213470733150570886	1	499638	2099	4	3	0	3664	12	8	0	0	16576	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-16	treatment-16	29598000	0	gardener	agent-1
14	2310726143723607700	1	499638	2099	4	0	0	3640	12	8	0	0	16360	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-10	control-10	28950000	0	gardener	agent-1
14	2326535384488246448	1	499638	2099	4	0	0	3736	12	8	0	0	17224	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-34	control-34	31542000	0	gardener	agent-1
14	2427089985273880294	1	499638	2099	4	0	0	3664	12	8	0	0	16576	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-16	control-16	29598000	0	gardener	agent-1
14	2556833669978057726	1	499638	2099	4	0	0	3624	12	8	0	0	16216	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-6	control-6	28518000	0	gardener	agent-1
14	2576875813601816794	1	499638	2099	4	0	0	3752	12	8	0	0	17368	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-38	control-38	31974000	0	gardener	agent-1
14	2643433138209438039	1	499638	2099	4	0	0	3612	12	8	0	0	16108	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-3	control-3	20108000	0	gardener	agent-1
14	2696329905349752339	1	499638	2099	4	0	0	3668	12	8	0	0	16612	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-17	control-17	20612000	0	gardener	agent-1
14	2713397385718691635	1	499638	2099	4	0	0	3696	12	8	0	0	16864	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-24	control-24	30462000	0	gardener	agent-1
14	2726701311533012890	1	499638	2099	4	0	0	3756	12	8	0	0	17404	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-39	control-39	21404000	0	gardener	agent-1
14	2753059504907252255	1	499638	2099	4	0	0	3604	12	8	0	0	16036	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-1	control-1	20036000	0	gardener	agent-1
14	2765791244639239344	1	499638	2099	4	0	0	3628	12	8	4	0	16252	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-7	control-7	20252000	0	gardener	agent-1
14	2773406099683704468	1	499638	2099	4	0	0	3600	12	8	0	0	16000	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-0	control-0	27870000	0	gardener	agent-1
14	2889182069298148316	1	499638	2099	4	0	0	3660	12	8	0	0	16540	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-15	control-15	20540000	0	gardener	agent-1
14	2961156009044123412	1	499638	2099	4	0	0	3676	12	8	0	0	16684	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-19	control-19	20684000	0	gardener	agent-1
14	2981988291830358914	1	499638	2099	4	0	0	3740	12	8	0	0	17260	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-35	control-35	21260000	0	gardener	agent-1
14	3129827759924274965	1	499638	2099	4	0	0	3716	12	8	0	0	17044	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-29	control-29	21044000	0	gardener	agent-1
14	3157107605920580351	1	499638	2099	4	0	0	3708	12	8	0	0	16972	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-27	control-27	20972000	0	gardener	agent-1
14	3161626746759773855	1	499638	2099	4	0	0	3632	12	8	0	0	16288	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-8	control-8	28734000	0	gardener	agent-1
14	3182069553348047748	1	499638	2099	4	0	0	3720	12	8	0	0	17080	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-30	control-30	31110000	0	gardener	agent-1
14	3187470452510491235	1	499638	2099	4	0	0	3712	12	8	0	0	17008	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-28	control-28	30894000	0	gardener	agent-1
14	3189852937710318600	1	499638	2099	4	0	0	3748	12	8	0	0	17332	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-37	control-37	21332000	0	gardener	agent-1
14	3199141094672314801	1	499638	2099	4	0	0	3728	12	8	0	0	17152	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-32	control-32	31326000	0	gardener	agent-1
14	3274031027621005913	1	499638	2099	4	0	0	3704	12	8	0	0	16936	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-26	control-26	30678000	0	gardener	agent-1
14	3293894889270000107	1	499638	2099	4	0	0	3680	12	8	0	0	16720	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-20	control-20	30030000	0	gardener	agent-1
14	3303524815660611246	1	499638	2099	4	0	0	3620	12	8	0	0	16180	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-5	control-5	20180000	0	gardener	agent-1
14	3556412557312857975	1	499638	2099	4	0	0	3608	12	8	0	0	16072	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-2	control-2	28086000	0	gardener	agent-1
14	3626041873525293272	1	499638	2099	4	0	0	3732	12	8	0	0	17188	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-33	control-33	21188000	0	gardener	agent-1
14	3675289016666749358	1	499638	2099	4	0	0	3672	12	8	0	0	16648	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-18	control-18	29814000	0	gardener	agent-1
14	3834182921027404097	1	499638	2099	4	0	0	3652	12	8	0	0	16468	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-13	control-13	20468000	0	gardener	agent-1
14	3907186950244573466	1	499638	2099	4	0	0	3744	12	8	0	0	17296	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-36	control-36	31758000	0	gardener	agent-1
14	3953163274292420189	1	499638	2099	4	0	0	3684	12	8	0	0	16756	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-21	control-21	20756000	0	gardener	agent-1
14	3964134538501499298	1	499638	2099	4	0	0	3724	12	8	0	0	17116	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-31	control-31	21116000	0	gardener	agent-1
14	4154925197251134539	1	499638	2099	4	0	0	3688	12	8	0	0	16792	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-22	control-22	30246000	0	gardener	agent-1
14	4185838505321984074	1	499638	2099	4	0	0	3700	12	8	0	0	16900	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-25	control-25	20900000	0	gardener	agent-1
14	4253919160875923811	1	499638	2099	4	0	0	3644	12	8	0	0	16396	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-11	control-11	20396000	0	gardener	agent-1
14	4269775009099024661	1	499638	2099	4	0	0	3648	12	8	0	0	16432	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-12	control-12	29166000	0	gardener	agent-1
14	4430391411284425646	1	499638	2099	4	0	0	3636	12	8	0	4	16324	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-9	control-9	20324000	0	gardener	agent-1
14	4485746611336503587	1	499638	2099	4	0	0	3656	12	8	0	0	16504	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-14	control-14	29382000	0	gardener	agent-1
14	4511322518988502038	1	499638	2099	4	0	0	3616	12	8	0	0	16144	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-4	control-4	28302000	0	gardener	agent-1
14	4523735344336643988	1	499638	2099	4	0	0	3692	12	8	0	0	16828	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-23	control-23	20828000	0	gardener	agent-1
17	7122803100496559	1	499638	2478	4	1	0	3652	12	8	0	0	16468	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-13	treatment-13	20468000	0	gardener	agent-1
17	9346526911187676	1	499638	2478	4	0	0	3740	12	8	0	0	17260	12000	360	800	1	0	1	2	1	1	0	1	1	0	0	0	turn_ended	model-1	2.4.0	user-35	treatment-35	21260000	0	gardener	agent-1
17	78914293861168942	1	499638	2478	4	0	0	3728	12	8	0	0	17152	12000	360	800	1	0	1	2	1	1	1	1	1	1	0	0	turn_ended	model-0	2.4.0	user-32	treatment-32	31326000	0	gardener	agent-1
17	122305285746446162	1	499638	2478	4	1	0	3612	12	8	0	0	16108	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-3	treatment-3	20108000	0	gardener	agent-1
17	203220708139550502	1	499638	2478	4	0	0	3624	12	8	0	0	16216	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-6	treatment-6	28518000	0	gardener	agent-1
17	304378936380439235	1	499638	2478	4	0	0	3600	12	8	0	0	16000	12000	360	800	1	0	1	2	1	1	1	1	1	0	0	0	turn_ended	model-0	2.4.0	user-0	treatment-0	27870000	0	gardener	agent-1
17	370996947864144712	1	499638	2478	4	1	0	3692	12	8	0	0	16828	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-23	treatment-23	20828000	0	gardener	agent-1
17	388952045128408490	1	499638	2478	4	0	0	3644	12	8	0	0	16396	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-11	treatment-11	20396000	0	gardener	agent-1
17	481184509062868210	1	499638	2478	4	0	0	3604	12	8	0	0	16036	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-1	treatment-1	20036000	0	gardener	agent-1
17	513338953404012401	1	499638	2478	4	0	0	3680	12	8	0	0	16720	12000	360	800	1	0	1	2	1	1	0	1	1	0	0	0	turn_ended	model-0	2.4.0	user-20	treatment-20	30030000	0	gardener	agent-1
17	580728957977137660	1	499638	2478	4	0	0	3708	12	8	0	0	16972	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-27	treatment-27	20972000	0	gardener	agent-1
17	689641661623630395	1	499638	2478	4	0	0	3736	12	8	0	0	17224	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-34	treatment-34	31542000	0	gardener	agent-1
17	891011946391959571	1	499638	2478	4	0	0	3700	12	8	0	0	16900	12000	360	800	1	0	1	2	1	1	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-25	treatment-25	20900000	0	gardener	agent-1
17	922103465569844649	1	499638	2478	4	0	0	3608	12	8	0	0	16072	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-2	treatment-2	28086000	0	gardener	agent-1
17	971527123581410301	1	499638	2478	4	0	0	3684	12	8	0	0	16756	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-21	treatment-21	20756000	0	gardener	agent-1
17	1040357097057250223	1	499638	2478	4	0	0	3744	12	8	0	0	17296	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-36	treatment-36	31758000	0	gardener	agent-1
17	1142819887701017218	1	499638	2478	4	0	0	3640	12	8	0	0	16360	12000	360	800	1	0	1	2	1	1	0	1	1	0	0	0	turn_ended	model-0	2.4.0	user-10	treatment-10	28950000	0	gardener	agent-1
17	1293233645948363156	1	499638	2478	4	0	0	3696	12	8	0	0	16864	12000	360	800	1	0	1	2	1	1	1	1	1	1	0	0	turn_ended	model-0	2.4.0	user-24	treatment-24	30462000	0	gardener	agent-1
17	1445185090253694122	1	499638	2478	4	0	0	3716	12	8	0	0	17044	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-29	treatment-29	21044000	0	gardener	agent-1
17	1445268887739693383	1	499638	2478	4	0	0	3632	12	8	0	0	16288	12000	360	800	1	0	1	2	1	1	1	1	1	1	0	0	turn_ended	model-0	2.4.0	user-8	treatment-8	28734000	0	gardener	agent-1
17	1470674883409397800	1	499638	2478	4	0	0	3756	12	8	0	0	17404	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-39	treatment-39	21404000	0	gardener	agent-1
17	1480864854831969572	1	499638	2478	4	0	0	3676	12	8	0	0	16684	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-19	treatment-19	20684000	0	gardener	agent-1
17	1481560088050842284	1	499638	2478	4	0	0	3748	12	8	0	0	17332	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-37	treatment-37	21332000	0	gardener	agent-1
17	1580887403070731606	1	499638	2478	4	0	0	3628	12	8	4	0	16252	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-7	treatment-7	20252000	0	gardener	agent-1
17	1584932039909601032	1	499638	2478	4	0	0	3668	12	8	0	0	16612	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-17	treatment-17	20612000	0	gardener	agent-1
17	1612904346054019798	1	499638	2478	4	0	0	3752	12	8	0	0	17368	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-38	treatment-38	31974000	0	gardener	agent-1
17	1617778984956655660	1	499638	2478	4	0	0	3720	12	8	0	0	17080	12000	360	800	1	0	1	2	1	1	0	1	1	0	0	0	turn_ended	model-0	2.4.0	user-30	treatment-30	31110000	0	gardener	agent-1
17	1670569229038229143	1	499638	2478	4	0	0	3616	12	8	0	0	16144	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-4	treatment-4	28302000	0	gardener	agent-1
17	1712279817981288284	1	499638	2478	4	0	0	3656	12	8	0	0	16504	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-14	treatment-14	29382000	0	gardener	agent-1
17	1737227405216257642	1	499638	2478	4	0	0	3712	12	8	0	0	17008	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-28	treatment-28	30894000	0	gardener	agent-1
17	1785801538816107346	1	499638	2478	4	0	0	3704	12	8	0	0	16936	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-26	treatment-26	30678000	0	gardener	agent-1
17	1798123905716620797	1	499638	2478	4	0	0	3660	12	8	0	0	16540	12000	360	800	1	0	1	2	1	1	0	1	1	0	0	0	turn_ended	model-1	2.4.0	user-15	treatment-15	20540000	0	gardener	agent-1
17	1903878107816124647	1	499638	2478	4	0	0	3620	12	8	0	0	16180	12000	360	800	1	0	1	2	1	1	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-5	treatment-5	20180000	0	gardener	agent-1
17	1923005009567137611	1	499638	2478	4	0	0	3672	12	8	0	0	16648	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-18	treatment-18	29814000	0	gardener	agent-1
17	1933140938694606371	1	499638	2478	4	0	0	3636	12	8	0	4	16324	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-9	treatment-9	20324000	0	gardener	agent-1
17	2007541189669907086	1	499638	2478	4	0	0	3648	12	8	0	0	16432	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-12	treatment-12	29166000	0	gardener	agent-1
17	2022363811618014020	1	499638	2478	4	0	0	3724	12	8	0	0	17116	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-1	2.4.0	user-31	treatment-31	21116000	0	gardener	agent-1
17	2044746170958097973	1	499638	2478	4	1	0	3732	12	8	0	0	17188	12000	360	800	1	0	1	2	1	1	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-33	treatment-33	21188000	0	gardener	agent-1
17	2079831728296479236	1	499638	2478	4	0	0	3688	12	8	0	0	16792	12000	360	800	1	0	1	2	1	1	0	1	1	1	0	0	turn_ended	model-0	2.4.0	user-22	treatment-22	30246000	0	gardener	agent-1
17	2213470733150570886	1	499638	2478	4	0	0	3664	12	8	0	0	16576	12000	360	800	1	0	1	2	1	1	1	1	1	1	0	0	turn_ended	model-0	2.4.0	user-16	treatment-16	29598000	0	gardener	agent-1
17	2310726143723607700	1	499638	2478	4	0	0	3640	12	8	0	0	16360	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-10	control-10	28950000	0	gardener	agent-1
17	2326535384488246448	1	499638	2478	4	0	0	3736	12	8	0	0	17224	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-34	control-34	31542000	0	gardener	agent-1
17	2427089985273880294	1	499638	2478	4	0	0	3664	12	8	0	0	16576	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-16	control-16	29598000	0	gardener	agent-1
17	2556833669978057726	1	499638	2478	4	0	0	3624	12	8	0	0	16216	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-6	control-6	28518000	0	gardener	agent-1
17	2576875813601816794	1	499638	2478	4	0	0	3752	12	8	0	0	17368	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-38	control-38	31974000	0	gardener	agent-1
17	2643433138209438039	1	499638	2478	4	1	0	3612	12	8	0	0	16108	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-3	control-3	20108000	0	gardener	agent-1
17	2696329905349752339	1	499638	2478	4	0	0	3668	12	8	0	0	16612	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-17	control-17	20612000	0	gardener	agent-1
17	2713397385718691635	1	499638	2478	4	0	0	3696	12	8	0	0	16864	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-24	control-24	30462000	0	gardener	agent-1
17	2726701311533012890	1	499638	2478	4	0	0	3756	12	8	0	0	17404	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-39	control-39	21404000	0	gardener	agent-1
17	2765791244639239344	1	499638	2478	4	0	0	3628	12	8	4	0	16252	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-7	control-7	20252000	0	gardener	agent-1
17	2773406099683704468	1	499638	2478	4	0	0	3600	12	8	0	0	16000	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-0	control-0	27870000	0	gardener	agent-1
17	2889182069298148316	1	499638	2478	4	0	0	3660	12	8	0	0	16540	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-15	control-15	20540000	0	gardener	agent-1
17	2961156009044123412	1	499638	2478	4	0	0	3676	12	8	0	0	16684	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-19	control-19	20684000	0	gardener	agent-1
17	2981988291830358914	1	499638	2478	4	0	0	3740	12	8	0	0	17260	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-35	control-35	21260000	0	gardener	agent-1
17	3129827759924274965	1	499638	2478	4	0	0	3716	12	8	0	0	17044	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-29	control-29	21044000	0	gardener	agent-1
17	3157107605920580351	1	499638	2478	4	0	0	3708	12	8	0	0	16972	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-27	control-27	20972000	0	gardener	agent-1
17	3161626746759773855	1	499638	2478	4	0	0	3632	12	8	0	0	16288	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-8	control-8	28734000	0	gardener	agent-1
17	3182069553348047748	1	499638	2478	4	0	0	3720	12	8	0	0	17080	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-30	control-30	31110000	0	gardener	agent-1
17	3187470452510491235	1	499638	2478	4	0	0	3712	12	8	0	0	17008	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-28	control-28	30894000	0	gardener	agent-1
17	3189852937710318600	1	499638	2478	4	0	0	3748	12	8	0	0	17332	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-37	control-37	21332000	0	gardener	agent-1
17	3199141094672314801	1	499638	2478	4	0	0	3728	12	8	0	0	17152	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-32	control-32	31326000	0	gardener	agent-1
17	3274031027621005913	1	499638	2478	4	0	0	3704	12	8	0	0	16936	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-26	control-26	30678000	0	gardener	agent-1
17	3293894889270000107	1	499638	2478	4	0	0	3680	12	8	0	0	16720	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-0	2.4.0	user-20	control-20	30030000	0	gardener	agent-1
17	2753059504907252255	2	499638	2564	5	0	0	4505	15	10	0	0	20045	15000	450	1000	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-1	control-1	25045000	0	gardener	agent-1
17	3303524815660611246	1	499638	2478	4	0	0	3620	12	8	0	0	16180	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-5	control-5	20180000	0	gardener	agent-1
17	3556412557312857975	1	499638	2478	4	0	0	3608	12	8	0	0	16072	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-2	control-2	28086000	0	gardener	agent-1
17	3626041873525293272	1	499638	2478	4	1	0	3732	12	8	0	0	17188	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-33	control-33	21188000	0	gardener	agent-1
17	3675289016666749358	1	499638	2478	4	0	0	3672	12	8	0	0	16648	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-18	control-18	29814000	0	gardener	agent-1
17	3834182921027404097	1	499638	2478	4	1	0	3652	12	8	0	0	16468	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-13	control-13	20468000	0	gardener	agent-1
17	3907186950244573466	1	499638	2478	4	0	0	3744	12	8	0	0	17296	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-36	control-36	31758000	0	gardener	agent-1
17	3953163274292420189	1	499638	2478	4	0	0	3684	12	8	0	0	16756	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-21	control-21	20756000	0	gardener	agent-1
17	3964134538501499298	1	499638	2478	4	0	0	3724	12	8	0	0	17116	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-31	control-31	21116000	0	gardener	agent-1
17	4154925197251134539	1	499638	2478	4	0	0	3688	12	8	0	0	16792	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-22	control-22	30246000	0	gardener	agent-1
17	4185838505321984074	1	499638	2478	4	0	0	3700	12	8	0	0	16900	12000	360	800	1	0	1	2	0	0	0	0	1	0	0	0	turn_ended	model-1	2.4.0	user-25	control-25	20900000	0	gardener	agent-1
17	4253919160875923811	1	499638	2478	4	0	0	3644	12	8	0	0	16396	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-11	control-11	20396000	0	gardener	agent-1
17	4269775009099024661	1	499638	2478	4	0	0	3648	12	8	0	0	16432	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-12	control-12	29166000	0	gardener	agent-1
17	4430391411284425646	1	499638	2478	4	0	0	3636	12	8	0	4	16324	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-9	control-9	20324000	0	gardener	agent-1
17	4485746611336503587	1	499638	2478	4	0	0	3656	12	8	0	0	16504	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-14	control-14	29382000	0	gardener	agent-1
17	4511322518988502038	1	499638	2478	4	0	0	3616	12	8	0	0	16144	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-0	2.4.0	user-4	control-4	28302000	0	gardener	agent-1
17	4523735344336643988	1	499638	2478	4	1	0	3692	12	8	0	0	16828	12000	360	800	1	0	1	2	0	0	0	0	1	1	0	0	turn_ended	model-1	2.4.0	user-23	control-23	20828000	0	gardener	agent-1
\.
COPY public.sign_in_codes (hash, masked_token, expires_at) FROM stdin;
\.
COPY public.split_counters (stage_id, label, value, arm, turns, failed_turns, duration_ms, model_calls, tool_calls, repeated_calls, overflows, input_tokens, cached_tokens, cache_write_tokens, output_tokens, compactions, failed_compactions, measured_compactions, identifiers_lost, window_switches, retrievals, retrieval_misses, first_retrievals, outcomes, successes, cancelled_turns, nanodollars, unpriced_turns) FROM stdin;
14	model	model-0	treatment	80	60	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	0	0	0	0	20	16	0	598440000	0
14	model	model-0	control	80	0	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	0	0	0	0	20	16	0	598440000	0
14	model	model-1	treatment	80	60	73600	240	160	4	4	334400	240000	7200	16000	20	0	20	40	0	0	0	0	20	16	0	414400000	0
14	model	model-1	control	80	0	73600	240	160	4	4	334400	240000	7200	16000	20	0	20	40	0	0	0	0	20	16	0	414400000	0
14	version	2.4.0	treatment	160	120	147120	480	320	4	4	668080	480000	14400	32000	40	0	40	80	0	0	0	0	40	32	0	1012840000	0
14	version	2.4.0	control	160	0	147120	480	320	4	4	668080	480000	14400	32000	40	0	40	80	0	0	0	0	40	32	0	1012840000	0
14	agent	gardener	treatment	160	120	147120	480	320	4	4	668080	480000	14400	32000	40	0	40	80	0	0	0	0	40	32	0	1012840000	0
14	agent	gardener	control	160	0	147120	480	320	4	4	668080	480000	14400	32000	40	0	40	80	0	0	0	0	40	32	0	1012840000	0
17	model	model-0	treatment	80	0	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	20	20	5	20	20	16	0	598440000	0
17	model	model-0	control	80	0	73520	240	160	0	0	333680	240000	7200	16000	20	0	20	40	0	0	0	0	20	16	0	598440000	0
17	model	model-1	treatment	80	4	73600	240	160	4	4	334400	240000	7200	16000	20	0	20	40	20	20	0	10	20	16	0	414400000	0
17	version	2.4.0	treatment	160	4	147120	480	320	4	4	668080	480000	14400	32000	40	0	40	80	40	40	5	30	40	32	0	1012840000	0
17	agent	gardener	treatment	160	4	147120	480	320	4	4	668080	480000	14400	32000	40	0	40	80	40	40	5	30	40	32	0	1012840000	0
17	model	model-1	control	81	4	74501	243	162	4	4	338409	243000	7290	16200	20	0	20	40	0	0	0	0	20	16	0	419409000	0
17	version	2.4.0	control	161	4	148021	483	322	4	4	672089	483000	14490	32200	40	0	40	80	0	0	0	0	40	32	0	1017849000	0
17	agent	gardener	control	161	4	148021	483	322	4	4	672089	483000	14490	32200	40	0	40	80	0	0	0	0	40	32	0	1017849000	0
\.
COPY public.stages (id, rollout, attempt, stage, unit, ended_at, session_key, purged_at) FROM stdin;
12	tidy-diffs	1	1	user	\N	user_and_session	\N
15	fresh-windows	1	1	session	\N	user_and_session	\N
17	fresh-windows	1	2	session	\N	user_and_session	\N
14	short-replies	1	1	session	1798697050556	user_and_session	\N
\.
COPY public.tokens (hash, name, role, created_at, expires_at, revoked_at) FROM stdin;
3a9390b3a1c8b8e568827cd60f61c2b0dd87083fd4e3d28513053af95d576118	on-call	operator	1798697048657	4952297048657	\N
8700bd08fc17c7b72d0482f736999c0347bc780f436dec0375946ccb0997fa9b	lapsed	viewer	1798697048699	1798697049699	\N
24c4ea25873c6d017dad7139b8a61f877fcad7a48e028d2eedf33f25c407db09	withdrawn	editor	1798697048756	\N	1798697048801
38d127b7bc4c83eaaac7307826cae60bf3bfbffcb4363f6608b0d46415a7351a	agents	agent	1798697048598	\N	\N
\.
COPY public.unit_totals (stage_id, arm, reason, sessions, users, replayed) FROM stdin;
14	treatment		40	0	0
14	control		40	0	0
17	treatment		40	0	0
17	control		40	0	0
\.
COPY public.user_counters (stage_id, key, reports, hour, turns, failed_turns, cancelled_turns, duration_ms, model_calls, tool_calls, repeated_calls, overflows, input_tokens, cached_tokens, cache_write_tokens, output_tokens, compactions, failed_compactions, measured_compactions, identifiers_lost, window_switches, retrievals, retrieval_misses, first_retrievals, outcomes, successes, user_id, nanodollars, unpriced_turns) FROM stdin;
\.
COPY public.webhook_cursor (id, revision) FROM stdin;
1	9
\.
SELECT pg_catalog.setval('public.recent_sessions_id_seq', 3, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.activity
    ADD CONSTRAINT activity_by_agent_pkey PRIMARY KEY (resolution, starts_at, strategy, model, version, agent);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempt_users
    ADD CONSTRAINT attempt_users_pkey PRIMARY KEY (stage_id, key);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.census
    ADD CONSTRAINT census_pkey PRIMARY KEY (stage_id, arm, sign, model, version);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_pkey PRIMARY KEY (stage_id);
ALTER TABLE ONLY public.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.deployment
    ADD CONSTRAINT deployment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.feedback
    ADD CONSTRAINT feedback_pkey PRIMARY KEY (hash, metric, id);
ALTER TABLE ONLY public.kills
    ADD CONSTRAINT kills_pkey PRIMARY KEY (flag);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (job);
ALTER TABLE ONLY public.looks
    ADD CONSTRAINT looks_pkey PRIMARY KEY (stage_id, slot);
ALTER TABLE ONLY public.recent_sessions
    ADD CONSTRAINT recent_sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.rollouts
    ADD CONSTRAINT rollouts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.schedule
    ADD CONSTRAINT schedule_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.session_counters
    ADD CONSTRAINT session_counters_pkey PRIMARY KEY (stage_id, key);
ALTER TABLE ONLY public.sign_in_codes
    ADD CONSTRAINT sign_in_codes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.split_counters
    ADD CONSTRAINT split_counters_pkey PRIMARY KEY (stage_id, label, value, arm);
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_rollout_attempt_stage_key UNIQUE (rollout, attempt, stage);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.unit_totals
    ADD CONSTRAINT unit_totals_pkey PRIMARY KEY (stage_id, arm, reason);
ALTER TABLE ONLY public.user_counters
    ADD CONSTRAINT user_counters_pkey PRIMARY KEY (stage_id, key);
ALTER TABLE ONLY public.webhook_cursor
    ADD CONSTRAINT webhook_cursor_pkey PRIMARY KEY (id);
CREATE INDEX batches_by_age ON public.batches USING btree (received_at);
CREATE INDEX feedback_by_expiry ON public.feedback USING btree (kept_until);
CREATE INDEX recent_sessions_by_stage ON public.recent_sessions USING btree (stage_id, id);
CREATE INDEX revisions_by_subject ON public.revisions USING btree (subject, revision);
CREATE INDEX sessions_waiting ON public.session_counters USING btree (stage_id) WHERE (since_compaction = 'waiting'::text);
CREATE UNIQUE INDEX tokens_by_name ON public.tokens USING btree (name) WHERE (revoked_at IS NULL);
ALTER TABLE ONLY public.checks
    ADD CONSTRAINT checks_stage_id_fkey FOREIGN KEY (stage_id) REFERENCES public.stages(id);
ALTER TABLE ONLY public.definitions
    ADD CONSTRAINT definitions_revision_fkey FOREIGN KEY (revision) REFERENCES public.revisions(revision);
ALTER TABLE ONLY public.looks
    ADD CONSTRAINT looks_stage_id_fkey FOREIGN KEY (stage_id) REFERENCES public.stages(id);
ALTER TABLE ONLY public.stages
    ADD CONSTRAINT stages_id_fkey FOREIGN KEY (id) REFERENCES public.revisions(revision);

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
CREATE FUNCTION public.ig_commit(deadline bigint, names bytea[], expiry_seconds bigint[], last_charges integer[], times bigint[], slots integer[], amounts numeric[], limits numeric[], window_ends bigint[], guessed_charged integer[], guessed_refused integer[], guessed_position bigint, guessed_state bytea, events bytea[], seals bytea[], next_state bytea, OUT is_applied boolean, OUT clock bigint, OUT head_position bigint, OUT head_state bytea, OUT refused_calls integer[], OUT refused_charges integer[], OUT refused_until bigint[]) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
DECLARE
    stored record;
    totals numeric[];
    resets bigint[];
    is_changed boolean[];
    first_charge integer;
    slot integer;
    has_ended boolean;
BEGIN
    -- The chain admits one writer at a time, so one lock serves the counters too, and cannot deadlock.
    PERFORM ig_lock('ig_counters', '');
    SELECT position, state INTO head_position, head_state FROM ig_audit_head WHERE id = 1;
    head_state := coalesce(head_state, '');
    head_position := greatest(
        0, head_position,
        (SELECT max(position) FROM ig_audit_records),
        (SELECT through FROM ig_audit_trim WHERE id = 1));
    FOR i IN 1 .. cardinality(names) LOOP
        SELECT used, resets_at INTO stored FROM ig_counters WHERE name = names[i];
        totals[i] := coalesce(stored.used, 0);
        resets[i] := stored.resets_at;
    END LOOP;
    refused_calls := '{}';
    refused_charges := '{}';
    refused_until := '{}';
    <<calls>>
    FOR n IN 1 .. cardinality(last_charges) LOOP
        first_charge := coalesce(last_charges[n - 1], 0) + 1;
        FOR i IN first_charge .. last_charges[n] LOOP
            slot := slots[i];
            has_ended := resets[slot] <= times[n];
            IF amounts[i] + (CASE WHEN has_ended THEN 0 ELSE totals[slot] END) > limits[i] THEN
                refused_calls := array_append(refused_calls, n);
                refused_charges := array_append(refused_charges, i - first_charge);
                refused_until :=
                    array_append(refused_until, CASE WHEN NOT has_ended THEN resets[slot] END);
                CONTINUE calls;
            END IF;
        END LOOP;
        FOR i IN first_charge .. last_charges[n] LOOP
            slot := slots[i];
            IF resets[slot] <= times[n] THEN
                totals[slot] := 0;
                resets[slot] := NULL;
            END IF;
            totals[slot] := totals[slot] + amounts[i];
            resets[slot] := coalesce(resets[slot], window_ends[i]);
            is_changed[slot] := true;
        END LOOP;
    END LOOP;
    clock := extract(epoch FROM clock_timestamp()) * 1000;
    is_applied := clock <= deadline
        AND NOT (refused_calls && guessed_charged)
        AND refused_calls @> guessed_refused
        AND (cardinality(events) = 0
            OR (head_position = guessed_position AND head_state = guessed_state));
    IF NOT is_applied THEN
        RETURN;
    END IF;
    INSERT INTO ig_counters AS counter
    SELECT names[i], totals[i], resets[i], expiry_seconds[i]
    FROM generate_subscripts(names, 1) AS i WHERE is_changed[i]
    ON CONFLICT (name) DO UPDATE SET
        used = excluded.used,
        resets_at = excluded.resets_at,
        expiry_second = greatest(counter.expiry_second, excluded.expiry_second);
    IF cardinality(events) > 0 THEN
        INSERT INTO ig_audit_records
        SELECT head_position + n, event, seal
        FROM unnest(events, seals) WITH ORDINALITY AS sealed (event, seal, n);
        INSERT INTO ig_audit_head VALUES (1, head_position + cardinality(events), next_state)
        ON CONFLICT (id) DO UPDATE SET position = excluded.position, state = excluded.state;
    END IF;
END
$$;
CREATE FUNCTION public.ig_lock(owner regclass, key bytea) RETURNS void
    LANGUAGE sql
    AS $$
    SELECT pg_advisory_xact_lock(owner::oid::integer, get_byte(sha256(key), 0))
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.ig_approvals (
    "position" bigint NOT NULL,
    id bytea NOT NULL,
    tenant bytea NOT NULL,
    agent bytea NOT NULL,
    state smallint NOT NULL,
    expires_at bigint NOT NULL,
    record bytea NOT NULL
);
ALTER TABLE public.ig_approvals ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.ig_approvals_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ig_audit_head (
    id integer NOT NULL,
    "position" bigint NOT NULL,
    state bytea NOT NULL,
    CONSTRAINT ig_audit_head_id_check CHECK ((id = 1))
);
CREATE TABLE public.ig_audit_records (
    "position" bigint NOT NULL,
    event bytea NOT NULL,
    seal bytea NOT NULL
);
CREATE TABLE public.ig_audit_trim (
    id integer NOT NULL,
    through bigint NOT NULL,
    CONSTRAINT ig_audit_trim_id_check CHECK ((id = 1))
);
CREATE TABLE public.ig_counters (
    name bytea NOT NULL,
    used numeric NOT NULL,
    resets_at bigint,
    expiry_second bigint NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.ig_format (
    version integer NOT NULL
);
CREATE TABLE public.ig_kill_switches (
    tenant bytea NOT NULL,
    agent bytea NOT NULL,
    reason bytea NOT NULL,
    set_second bigint NOT NULL,
    set_by bytea NOT NULL
);
CREATE TABLE public.ig_memory_records (
    session bytea NOT NULL,
    "position" bigint NOT NULL,
    id bytea NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE public.ig_revocations (
    "position" bigint NOT NULL,
    stamp bigint DEFAULT (random() * ((2)::double precision ^ (52)::double precision)) NOT NULL,
    id bytea NOT NULL,
    tenant bytea NOT NULL,
    reason bytea NOT NULL,
    revoked_second bigint NOT NULL
);
ALTER TABLE public.ig_revocations ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.ig_revocations_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.ig_step_ups (
    id bytea NOT NULL,
    expiry_second bigint
);
CREATE TABLE public.ig_tool_pins (
    server bytea NOT NULL,
    tool bytea NOT NULL,
    pinned bytea NOT NULL,
    seen bytea NOT NULL
);
CREATE TABLE public.ig_vault_erasures (
    scope bytea NOT NULL,
    first_position bigint NOT NULL,
    next_position bigint NOT NULL
);
CREATE TABLE public.ig_vault_records (
    scope bytea NOT NULL,
    "position" bigint NOT NULL,
    record bytea NOT NULL
);
CREATE TABLE public.ig_vault_scopes (
    name bytea NOT NULL,
    first_position bigint NOT NULL,
    next_position bigint NOT NULL,
    expires_at bigint
);
INSERT INTO public.ig_approvals OVERRIDING SYSTEM VALUE VALUES (1, '\x3032613336643339663562313339656339356465633732383430393737633739', '\x64656661756c74', '\x626f74', 0, 3799171017165, '\x017b2263616c6c223a22546d7549386c396d526a5f38475533683041704e64775f70753847394a485853775855505454324b626245222c226c69666574696d65223a323030303030303030303030302c22617070726f76616c223a7b2270656e64696e675f6964223a223032613336643339663562313339656339356465633732383430393737633739222c2274656e616e74223a2264656661756c74222c226361706162696c6974795f746f6b656e5f6964223a22617a307278382d467a585243395a73656c43774b6751222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a307278382d467a585243395a73656c43774b6751222c226167656e745f6964223a22626f74222c22746f6f6c223a22706179222c22726561736f6e223a226d6f6e6579222c22737461747573223a2270656e64696e67222c22637265617465645f6174223a22323032372d30312d30355431373a34333a33372e3136355a222c22657870697265735f6174223a22227d7d');
INSERT INTO public.ig_audit_head VALUES (1, 8, '\x0d628f2928e521e27e58298842542ac266b38a7f00f4f9c5cd7adb3577db4c56');
INSERT INTO public.ig_audit_records VALUES (1, '\x7b227473223a22323032372d30312d30355431373a34333a33352e3931355a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22616c6c6f77222c22636865636b223a22757073747265616d222c22726561736f6e223a22666f72776172646564222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22626f74222c22746f6f6c223a22736179222c226172675f6b657973223a5b22736179225d2c226361706162696c6974795f746f6b656e5f6964223a22617a30727836597a7359422d716c46624759445a5077222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a30727836597a7359422d716c46624759445a5077222c226361766561745f636f756e74223a332c226c6174656e63795f6d73223a332c2272656d6f74655f6970223a223132372e302e302e313a3433323030227d', '\x0123e94e024d725eb9cc4b35f78a4c7fa8d4f6bf2b0b5df67434581e52b9b968a20e7aaeca');
INSERT INTO public.ig_audit_records VALUES (2, '\x7b227473223a22323032372d30312d30355431373a34333a33352e3935335a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22616c6c6f77222c22636865636b223a22757073747265616d222c22726561736f6e223a22666f72776172646564222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22626f74222c22746f6f6c223a22736179222c226172675f6b657973223a5b22736179225d2c226361706162696c6974795f746f6b656e5f6964223a22617a30727836597a7359422d716c46624759445a5077222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a30727836597a7359422d716c46624759445a5077222c226361766561745f636f756e74223a332c226c6174656e63795f6d73223a312c2272656d6f74655f6970223a223132372e302e302e313a3433323036227d', '\x0123e94e02700863b3040a75c9cae5d4ff308802e23eb893b455be64d248942e4b926ac41d');
INSERT INTO public.ig_audit_records VALUES (3, '\x7b227473223a22323032372d30312d30355431373a34333a33352e3937345a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22616c6c6f77222c22636865636b223a22757073747265616d222c22726561736f6e223a22666f72776172646564222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22626f74222c22746f6f6c223a22736179222c226172675f6b657973223a5b22736179225d2c226361706162696c6974795f746f6b656e5f6964223a22617a30727836597a7359422d716c46624759445a5077222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a30727836597a7359422d716c46624759445a5077222c226361766561745f636f756e74223a332c226c6174656e63795f6d73223a302c2272656d6f74655f6970223a223132372e302e302e313a3433323138227d', '\x0123e94e02797a93fb5cceeb7c091b46f230fc4a746304f9aa10e5a5d5fc43a08211811c27');
INSERT INTO public.ig_audit_records VALUES (4, '\x7b227473223a22323032372d30312d30355431373a34333a33362e3034365a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22616c6c6f77222c2274656e616e74223a2264656661756c74222c22746f6f6c223a2261646d696e2f7265766f6b65222c226361706162696c6974795f746f6b656e5f6964223a22617a3072785f5a4d4770414c59795857544d566c37412f4250776a546a776a7336686d4f494762614a6d6b5f486238794d4e71695034693431577671754b53347145222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a3072785f5a4d4770414c59795857544d566c3741222c22646563696465645f6279223a22696763746c222c226c6174656e63795f6d73223a307d', '\x0123e94e02b1011a845a25106c3d7d003de341a3b9f1fd7866fe8f1353b6d9855b6894b026');
INSERT INTO public.ig_audit_records VALUES (5, '\x7b227473223a22323032372d30312d30355431373a34333a33362e3130355a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22616c6c6f77222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22726f677565222c22746f6f6c223a2261646d696e2f6b696c6c2d7377697463682f656e67616765222c22646563696465645f6279223a22696763746c222c226c6174656e63795f6d73223a307d', '\x0123e94e02bd1b3144c15fdf06d2c44c53355545a04e5d001612f08dce2e0b073aa9cfd9df');
INSERT INTO public.ig_audit_records VALUES (6, '\x7b227473223a22323032372d30312d30355431373a34333a33372e3135345a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22626c6f636b222c22636865636b223a226361706162696c697479222c22726561736f6e223a22746f6b656e207265766f6b6564222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22626f74222c22746f6f6c223a226d61696c222c226361706162696c6974795f746f6b656e5f6964223a22617a3072785f5a4d4770414c59795857544d566c3741222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a3072785f5a4d4770414c59795857544d566c3741222c226361766561745f636f756e74223a322c226c6174656e63795f6d73223a302c2272656d6f74655f6970223a223132372e302e302e313a3433323238227d', '\x0123e94e022b660421a3aaa6ee426e8c4f5ffaf1bc8d856a46b83fb213320069ca17ca383d');
INSERT INTO public.ig_audit_records VALUES (7, '\x7b227473223a22323032372d30312d30355431373a34333a33372e31365a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22626c6f636b222c22636865636b223a226361706162696c697479222c22726561736f6e223a2268616c746564206279206b696c6c2073776974636820286167656e7429222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22726f677565222c22746f6f6c223a226d61696c222c226361706162696c6974795f746f6b656e5f6964223a22617a3072787a5231615a5456612d73706a5a44373851222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a3072787a5231615a5456612d73706a5a44373851222c226361766561745f636f756e74223a322c226c6174656e63795f6d73223a302c2272656d6f74655f6970223a223132372e302e302e313a3433323434227d', '\x0123e94e02bc70dd511f11c147693f1c4385b42a0f8619b1c3ea6d2b8b50d62fe4878b0006');
INSERT INTO public.ig_audit_records VALUES (8, '\x7b227473223a22323032372d30312d30355431373a34333a33372e3136395a222c226576656e74223a22696e74656e74676174652e746f6f6c5f63616c6c222c22736368656d615f76657273696f6e223a2237222c226465636973696f6e223a22657363616c617465222c22636865636b223a22706f6c696379222c22726561736f6e223a226d6f6e6579222c2274656e616e74223a2264656661756c74222c226167656e745f6964223a22626f74222c22746f6f6c223a22706179222c226361706162696c6974795f746f6b656e5f6964223a22617a307278382d467a585243395a73656c43774b6751222c22726f6f745f6361706162696c6974795f746f6b656e5f6964223a22617a307278382d467a585243395a73656c43774b6751222c226361766561745f636f756e74223a322c2270656e64696e675f6964223a223032613336643339663562313339656339356465633732383430393737633739222c226c6174656e63795f6d73223a372c2272656d6f74655f6970223a223132372e302e302e313a3433323534227d', '\x0123e94e020cabf1676b40cb813c357d5380b6ee0dfb96c12c934338b51cfd262d9def7a61');
INSERT INTO public.ig_counters VALUES ('\x2e4f840bed1a3b8d0ab1872c278a9283fd755fae284715b67fa5d284fd76f932', 3, NULL, 3599171015);
INSERT INTO public.ig_format VALUES (1);
INSERT INTO public.ig_kill_switches VALUES ('\x64656661756c74', '\x726f677565', '\x', 1799171016, '\x696763746c');
INSERT INTO public.ig_memory_records VALUES ('\x73657373696f6e', 0, '\x6669727374', '\x7265636f7264');
INSERT INTO public.ig_revocations OVERRIDING SYSTEM VALUE VALUES (1, 771183291362532, '\x617a3072785f5a4d4770414c59795857544d566c37412f4250776a546a776a7336686d4f494762614a6d6b5f486238794d4e71695034693431577671754b53347145', '\x64656661756c74', '\x', 1799171016);
INSERT INTO public.ig_tool_pins VALUES ('\x', '\x7365727665722f696e737472756374696f6e73', '\x2222', '\x2222');
INSERT INTO public.ig_tool_pins VALUES ('\x', '\x736179', '\x7b226465736372697074696f6e223a2252657065617473206120746578742e222c226e616d65223a22736179227d', '\x7b226465736372697074696f6e223a2252657065617473206120746578742e222c226e616d65223a22736179227d');
INSERT INTO public.ig_tool_pins VALUES ('\x', '\x6d61696c', '\x7b226e616d65223a226d61696c227d', '\x7b226e616d65223a226d61696c227d');
INSERT INTO public.ig_tool_pins VALUES ('\x', '\x706179', '\x7b226e616d65223a22706179227d', '\x7b226e616d65223a22706179227d');
INSERT INTO public.ig_vault_records VALUES ('\xf4b224e2d3cfc0c353cbb30da5bf5ac3a46e188e10b2664d2515fdd4d9dd156f', 0, '\x0197604510d062d217e44ef625736d4e9c31de2e12b001c5fde5c4673a59e2af85653955e9c4fbc113921aa2f8ec421175cf89c923074ea7e082903aaa82e24589');
INSERT INTO public.ig_vault_records VALUES ('\xf4b224e2d3cfc0c353cbb30da5bf5ac3a46e188e10b2664d2515fdd4d9dd156f', 1, '\x01976045108e7201544a9014c475088ec4e271f9f13a29ac1eddc51d6c25a63c74c2ec1ed09bcc93fb909f0844df6e8c0cc4b231b8b9941742f58b4a3d36086599');
INSERT INTO public.ig_vault_records VALUES ('\xf4b224e2d3cfc0c353cbb30da5bf5ac3a46e188e10b2664d2515fdd4d9dd156f', 2, '\x01976045100b586360be64f2218cd983bf94e9eeee6b111f60fcc713e29bb72e0509ef3e1306e6403e4fac6129c92029a533e210dd5b585ac2fdcd9263999f0bf0');
INSERT INTO public.ig_vault_scopes VALUES ('\xf4b224e2d3cfc0c353cbb30da5bf5ac3a46e188e10b2664d2515fdd4d9dd156f', 0, 3, 3799171075987);
SELECT pg_catalog.setval('public.ig_approvals_position_seq', 1, true);
SELECT pg_catalog.setval('public.ig_revocations_position_seq', 1, true);
ALTER TABLE ONLY public.ig_approvals
    ADD CONSTRAINT ig_approvals_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.ig_audit_head
    ADD CONSTRAINT ig_audit_head_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ig_audit_records
    ADD CONSTRAINT ig_audit_records_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.ig_audit_trim
    ADD CONSTRAINT ig_audit_trim_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ig_counters
    ADD CONSTRAINT ig_counters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.ig_format
    ADD CONSTRAINT ig_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.ig_revocations
    ADD CONSTRAINT ig_revocations_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.ig_step_ups
    ADD CONSTRAINT ig_step_ups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ig_vault_erasures
    ADD CONSTRAINT ig_vault_erasures_pkey PRIMARY KEY (scope, first_position);
ALTER TABLE ONLY public.ig_vault_records
    ADD CONSTRAINT ig_vault_records_pkey PRIMARY KEY (scope, "position");
ALTER TABLE ONLY public.ig_vault_scopes
    ADD CONSTRAINT ig_vault_scopes_pkey PRIMARY KEY (name);
CREATE INDEX ig_approvals_expires_at_idx ON public.ig_approvals USING btree (expires_at);
CREATE UNIQUE INDEX ig_approvals_sha256_idx ON public.ig_approvals USING btree (sha256(id));
CREATE INDEX ig_approvals_sha256_sha2561_expires_at_idx ON public.ig_approvals USING btree (sha256(tenant), sha256(agent), expires_at) WHERE (state = 0);
CREATE INDEX ig_counters_expiry_second_idx ON public.ig_counters USING btree (expiry_second);
CREATE INDEX ig_counters_resets_at_idx ON public.ig_counters USING btree (resets_at) WHERE (resets_at IS NOT NULL);
CREATE UNIQUE INDEX ig_kill_switches_sha256_sha2561_idx ON public.ig_kill_switches USING btree (sha256(tenant), sha256(agent));
CREATE UNIQUE INDEX ig_memory_records_sha256_position_idx ON public.ig_memory_records USING btree (sha256(session), "position");
CREATE INDEX ig_memory_records_sha256_sha2561_position_idx ON public.ig_memory_records USING btree (sha256(session), sha256(id), "position");
CREATE INDEX ig_revocations_sha256_position_idx ON public.ig_revocations USING btree (sha256(tenant), "position");
CREATE UNIQUE INDEX ig_revocations_sha256_sha2561_idx ON public.ig_revocations USING btree (sha256(id), sha256(tenant));
CREATE INDEX ig_step_ups_expiry_second_idx ON public.ig_step_ups USING btree (expiry_second) WHERE (expiry_second IS NOT NULL);
CREATE UNIQUE INDEX ig_tool_pins_sha256_sha2561_idx ON public.ig_tool_pins USING btree (sha256(server), sha256(tool));
CREATE INDEX ig_vault_scopes_expires_at_idx ON public.ig_vault_scopes USING btree (expires_at) WHERE (expires_at IS NOT NULL);

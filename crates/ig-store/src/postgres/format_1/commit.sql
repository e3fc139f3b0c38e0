-- Charges a batch of calls in order, and appends their audit records.
--
-- The records were sealed beforehand, on a guess at the head and at which calls have room. If the
-- guess is wrong or the deadline has passed, nothing changes, and the answer tells how things are.
CREATE FUNCTION ig_commit(
    deadline bigint,
    -- For each counter.
    names bytea[], expiry_seconds bigint[],
    -- For each call. Its charges follow those of the call before.
    last_charges integer[], times bigint[],
    -- For each charge. A slot is an index into `names`.
    slots integer[], amounts numeric[], limits numeric[], window_ends bigint[],
    -- The guess, for the calls that want a record.
    guessed_charged integer[], guessed_refused integer[],
    guessed_position bigint, guessed_state bytea,
    -- For each record, and then the head's state after the last.
    events bytea[], seals bytea[], next_state bytea,

    OUT is_applied boolean, OUT clock bigint, OUT head_position bigint, OUT head_state bytea,
    -- For each refused call: its number, which of its charges has no room, and until when.
    OUT refused_calls integer[], OUT refused_charges integer[], OUT refused_until bigint[]
)
LANGUAGE plpgsql
-- A plan that was made while a table was small must still do when it is large.
SET enable_seqscan = off
SET plan_cache_mode = force_generic_plan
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

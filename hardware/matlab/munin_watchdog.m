function link = munin_watchdog(link, received, ready, rate_hz) %#codegen
%MUNIN_WATCHDOG One tick: take the host's command if it is new, and trip when new ones stop.
%   A UDP block holds its last output when nothing arrives, so only the sequence number shows life.
%   READY is true while the device is running and the red button is up.
patience_ticks = ceil(rate_hz / 50);  % 20 ms
[found, sequence, armed, force_n] = munin_unpack(received);
step = mod(double(sequence) - double(link.sequence), 2 ^ 32);
if found && step > 0 && (step <= 1000 || link.silent_ticks >= patience_ticks)
    link.sequence = sequence;
    link.armed = armed;
    link.force_n = force_n;
    link.silent_ticks = 0;
    link.tripped = link.tripped && armed;
end
link.silent_ticks = link.silent_ticks + 1;
if link.armed && (link.silent_ticks >= patience_ticks || ~ready)
    link.tripped = true;
end
end

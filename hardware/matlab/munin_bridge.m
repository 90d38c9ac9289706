function [motor_n, reply] = munin_bridge(received, master_m, slave_m, coupling_n, state, button) %#codegen
%MUNIN_BRIDGE The device's end of the Munin link. Call it once per tick, in every state,
%   from a block with a discrete sample time of 1 / rate_hz.
%   received    uint8 bytes from the host
%   master_m    [x; y] of the master, in metres from the centre of the workspace; slave_m likewise
%   coupling_n  [x; y] force on the master from the model's own coupling
%   state       0 initializing, 1 leveling, 2 running
%   button      true while the red button is down
%   motor_n     [x; y] force for the master while running: coupling plus the host's force, limited
%   reply       40 x 1 uint8 for the host
rate_hz = 1000;  % the block's sample rate
limit_n = 5;

persistent link tick
if isempty(link)
    link = struct('sequence', uint32(0), 'armed', false, 'force_n', zeros(2, 1), ...
                  'silent_ticks', rate_hz, 'tripped', true);
end
if isempty(tick)
    tick = 0;
end
tick = mod(tick + 1, 2 ^ 32);  % a double, because MATLAB's integers saturate instead of wrapping
link = munin_watchdog(link, received, state == 2 && ~button, rate_hz);

host_n = zeros(2, 1);
if link.armed && ~link.tripped
    host_n = munin_clamp(link.force_n, limit_n);
end
motor_n = munin_clamp(host_n + coupling_n(:), limit_n);
reply = munin_pack(state, link.tripped, button, tick, link.sequence, rate_hz, limit_n, master_m, slave_m);
end

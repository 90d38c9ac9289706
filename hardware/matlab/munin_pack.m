function frame = munin_pack(state, tripped, button, tick, echoed, rate_hz, limit_n, master_m, slave_m) %#codegen
%MUNIN_PACK A reply frame, as 40 x 1 uint8. STATE is 0 (initializing), 1 (leveling) or 2 (running).
flags = uint8(double(state) + 4 * double(tripped ~= 0) + 8 * double(button ~= 0));
counters = typecast([uint32(tick); uint32(echoed)], 'uint8');
values = typecast(single([rate_hz; limit_n; master_m(:); slave_m(:)]), 'uint8');
body = [uint8([165; 82; 1]); flags; counters(:); values(:)];
crc = typecast(munin_crc32(body), 'uint8');
frame = [body; crc(:)];
end

function [found, sequence, armed, force_n] = munin_unpack(received) %#codegen
%MUNIN_UNPACK The newest intact command frame in a uint8 vector of any length.
%   Pass a 44-byte datagram, or the last 87 bytes that a serial port received.
found = false;
sequence = uint32(0);
armed = false;
force_n = zeros(2, 1);
bytes = uint8(received(:));
for start = numel(bytes) - 44:-1:0
    frame = bytes(start + (1:44)');
    if isequal(frame(1:3), uint8([165; 67; 1])) && munin_crc32(frame(1:40)) == typecast(frame(41:44), 'uint32')
        found = true;
        armed = bitand(frame(4), uint8(1)) ~= 0;
        sequence = typecast(frame(5:8), 'uint32');
        force_n = double(typecast(frame(13:20), 'single'));
        return
    end
end
end

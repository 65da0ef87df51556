// A thread that joins the audio thread to the WebSocket, so that a busy page delays no sound.

let socket;

onmessage = ({ data: { address, message }, ports: [relay] }) => {
  if (!address) return socket.send(JSON.stringify(message));
  socket = Object.assign(new WebSocket(address), { binaryType: "arraybuffer" });
  socket.onopen = () => socket.send(JSON.stringify(message));
  socket.onclose = () => postMessage({ failure: "The studio has stopped, and live sound with it." });
  socket.onmessage = ({ data }) => {
    if (typeof data === "string") postMessage(JSON.parse(data));
    else relay.postMessage(data);
  };
  relay.onmessage = ({ data }) => socket.readyState === WebSocket.OPEN && socket.send(data);
};

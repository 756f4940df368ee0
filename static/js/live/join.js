// A link's sentence is in its fragment, which the server never sees. Browsers carry that of a form through redirects.
document.getElementById("join").action += location.hash;

#pragma once

// Removes ASCII whitespace from both ends of `text`, in place. Returns the new start.
char* Trim(char* text);

// The entry point. Each module wires its own part of the page, and none of them evaluates a rule.

import "./completion.js";
import "./controls.js";
import "./downloads.js";
import "./fixes.js";
import "./sliders.js";
import "./suggestions.js";
import { editor } from "./editor.js";
import { refresh } from "./results.js";
import { restoreDraft } from "./saving.js";

restoreDraft();
editor.revealFirstDecision();
refresh();

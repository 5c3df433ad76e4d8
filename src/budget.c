#include "budget.h"

#include "status.h"

roost_status budget_check(const budget *account, int64_t bytes) {
  if (bytes <= account->limit - account->held) return ROOST_OK;
  return fail(ROOST_ERR_MEMORY, "the table needs %s more, memory_limit leaves %s",
              bytes_text((double)bytes).text,
              bytes_text((double)(account->limit - account->held)).text);
}

roost_status budget_take(budget *account, backend *processor, int64_t bytes, char **memory) {
  roost_status status = budget_check(account, bytes);
  if (status != ROOST_OK) return status;
  *memory = scratch_lend(processor, bytes);
  if (!*memory) *memory = backend_allocate(processor, (size_t)bytes);
  if (!*memory) {
    return fail(ROOST_ERR_MEMORY, "could not allocate %s for the table, which holds %s",
                bytes_text((double)bytes).text, bytes_text((double)account->held).text);
  }
  account->held += bytes;
  return ROOST_OK;
}

void budget_give_back(budget *account, backend *processor, char *memory, int64_t bytes) {
  if (!memory) return;
  if (!scratch_has_lent(processor, memory)) backend_release(processor, memory, (size_t)bytes);
  account->held -= bytes;
}

/* What the parent reads from a worker. */
#include "harness.h"
#include "signatures.h"

#include "isolation/reply.h"
#include "isolation/schema.h"

#define DEVICE                                                                                     \
  "{'id':'0:0','platform_index':0,'device_index':0,'name':'d','type':'cpu','simulator':false,"     \
  "'version':'3','driver_version':'1','platform':'p','platform_version':'3','image_support':true," \
  "'max_work_group_size':8,'max_work_item_sizes':[8,8,8],'local_mem_size':1,'global_mem_size':1,"  \
  "'max_mem_alloc_size':1,'max_constant_buffer_size':1,'compute_units':1}"
#define RAN "{'device':" DEVICE ",'upload_ns':1,'download_ns':1,'transferred_bytes':8,"

static json_object *requests[3];
static clobj_share share;

/* With single quotes, which only json-c's lenient parser takes. */
static json_object *parse(const char *text) { return json_tokener_parse(text); }

static void add_seed(json_object *message) {
  const char *text = json_object_to_json_string_ext(message, JSON_C_TO_STRING_PLAIN);
  fuzz_add_seed(text, strlen(text));
  json_object_put(message);
}

void fuzz_seeds(void) {
  requests[0] = parse("{'action':'devices'}");
  requests[1] = parse("{'action':'build'}");
  requests[2] = parse("{'action':'run','kernel':'k','args':[{},{},{}]}");
  clobj_array *arrays[3] = {NULL};
  json_object *places = json_object_new_array();
  if (clobj_array_create(clobj_type_named("int"), 3, &arrays[0], NULL) != CLOBJ_OK ||
      clobj_array_create(clobj_type_named("int"), 1 << 18, &arrays[2], NULL) != CLOBJ_OK ||
      clobj_share_create(&share, arrays, 3, places, NULL) != CLOBJ_OK)
    abort();
  json_object_put(places);

  add_seed(parse("{'stage':'running','device':" DEVICE "}"));
  add_seed(parse("{'devices':[" DEVICE "]}"));
  add_seed(parse("{'error':{'kind':6,'code':-11,'message':'no','log':'k.cl:1'},'damaged':true}"));
  add_seed(
      parse(RAN "'kernel_ns':[5],'outputs':[0,2],'findings':[{'kind':'other','message':'m'}]}"));
  add_seed(parse(RAN "'kernel_ns':[],'overruns':[{'argument':1,'name':'a','count':3,'write':true,"
                     "'element':3,'lowest':-1,'highest':4,'message':'m'}]}"));
  json_object *built =
      parse("{'device':" DEVICE ",'log':'','build_ns':1,'cached':true,'from_binary':false,"
            "'includes':[{'path':'a.h','digest':'0'}],"
            "'kernels':{'k':{'work_group_size':1,'local_mem_size':0,'private_mem_size':0}}}");
  fuzz_put_signatures(built);
  add_seed(built);
}

static bool understood(json_object *body, json_object *request) {
  if (clobj_schema_progress(body, NULL) == CLOBJ_OK) {
    clobj_error error;
    clobj_reply_timeout(&error, request, body, 1);
    return true;
  }
  clobj_reply reply = {0};
  bool accepted = clobj_reply_read(&reply, body, request, &share, NULL) == CLOBJ_OK;
  clobj_reply_clear(&reply);
  return accepted;
}

/* The input stands for a frame's body, and then for whatever follows that frame. */
bool fuzz_one(const char *data, size_t size) {
  bool accepted = false;
  for (size_t i = 0; i < COUNT_OF(requests); i++) {
    clobj_bytes spool = {0};
    clobj_frame_header header = {CLOBJ_FRAME_REPLY, (uint32_t)size};
    clobj_bytes_add(&spool, &header, sizeof header, NULL);
    clobj_bytes_add(&spool, data, size, NULL);
    clobj_bytes_add(&spool, data, size, NULL);
    clobj_frame_kind kind;
    json_object *body;
    while (clobj_frame_take(&spool, &kind, &body, NULL) == CLOBJ_OK && body) {
      accepted |= understood(body, requests[i]);
      json_object_put(body);
    }
    clobj_bytes_clear(&spool);
  }
  return accepted;
}
